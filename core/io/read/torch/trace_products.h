#pragma once

#include "core/io/read/torch/trace_arguments.h"

// The readers of matrix products. Each throws InputError, saying why a call gets no row. One that
// names its workload gives the text to show in place of the operator's name.
namespace rafter {

// Operators whose tensors show m, n and k, such as aten::mm and vLLM's cutlass_scaled_mm.
bool isMatmulOperator(std::string_view name);
CallWorkload matmulOfCall(const OperatorCall& call, const SuppliedShapes& supplied);

// Operators whose weights are packed into integers, such as Marlin.
bool isPackedOperator(std::string_view name);
CallWorkload packedProductOfCall(const OperatorCall& call, const SuppliedShapes& supplied);

// Operators that run a whole layer of experts.
bool isExpertsOperator(std::string_view name);
CallWorkload expertsOfCall(const OperatorCall& call, const SuppliedShapes& supplied);

// The Triton kernels that torch.compile makes from its templates.
bool isInductorProduct(std::string_view name);
CallWorkload inductorProductOfCall(const OperatorCall& call, const SuppliedShapes& supplied);

} // namespace rafter
