#pragma once

#include "gpu/kernels/packed.h"
#include "gpu/product/product.h"
#include "gpu/rules/tensor_layout.h"

namespace rafter::gpu {

// Weights that stay packed until the product reads them. The reference quantizer makes them on the
// host, as a checkpoint would hold them. It keeps references to its constructor's arguments.
class PackedWeights {
public:
    PackedWeights(Buffers& buffers, const Workload& workload, const OperandLayout& plan);

    const OperandSlots& slots() const { return m_slots; }
    void prepare();        // fills the first set
    Values values() const; // in natural form

private:
    const Buffers& m_buffers;
    const Workload& m_workload;
    const OperandLayout& m_plan;
    OperandSlots m_slots;
    QuantizedMatrix m_matrix;
};

// A quantized operand with row-major scales, in one set of buffers.
PackedMatrix packedMatrixOf(const Buffers& buffers, const OperandLayout& plan,
                            const OperandSlots& slots, int set);

} // namespace rafter::gpu
