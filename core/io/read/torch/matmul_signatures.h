#pragma once

#include "core/io/read/torch/trace_arguments.h"

namespace rafter {

// A traced product's arguments, by their role. The roles are:
//   a, b              the input and the weights
//   addend, beta      what is added to the product, and its factor
//   a_scale, b_scale  the scales of quantized operands
//   a_kind, b_kind    the kind of those scales, as a number of at::blas::ScalingType
//   offsets           where each group's rows end
//   out               the output tensor, or its type
//   bias, fast        the bias, and whether fp8 accumulates in reduced precision
class MatmulArguments {
public:
    explicit MatmulArguments(const OperatorCall& call); // of a call that isMatmulOperator()

    const std::string& operatorName() const { return m_call.name; }
    bool takes(std::string_view role) const { return indexOf(role) >= 0; }

    // Each is empty if the operator has no such argument, or the trace does not record it.
    Extents dims(std::string_view role) const { return inputAt(m_call.dims, indexOf(role)); }
    Extents strides(std::string_view role) const { return inputAt(m_call.strides, indexOf(role)); }
    Extents numbers(std::string_view role) const { return valueAt(m_call, indexOf(role)); }
    std::string type(std::string_view role) const { return inputAt(m_call.types, indexOf(role)); }
    std::string value(std::string_view role) const { return inputAt(m_call.values, indexOf(role)); }

private:
    int indexOf(std::string_view role) const;

    const OperatorCall& m_call;
    std::vector<std::string_view> m_roles;
};

} // namespace rafter
