#pragma once

#include "gpu/rules/pass_plan.h"

// A plan as calls of output[rows, columns] = left[rows, depth] · right[columns, depth]ᵀ, row-major.
namespace rafter::gpu {

struct MatmulOperand {
    DataType type = DataType::Bf16;
    ScaleLayout scales = ScaleLayout::None; // those that the library applies
    bool alongDepth = true;                 // else it is stored transposed
    std::int64_t stride = 0;                // in elements, as is the next
    std::int64_t batchStride = 0;

    auto operator<=>(const MatmulOperand&) const = default;
};

struct MatmulShape {
    std::int64_t batch = 1;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t depth = 0;
    MatmulOperand left;
    MatmulOperand right;
    MatmulOperand output;
    std::uint32_t alignment = 256; // of every matrix, in bytes

    auto operator<=>(const MatmulShape&) const = default;
};

// Bytes from the start of an operand's elements and scales, and which of its casts made them.
struct OperandOffsets {
    std::int64_t elements = 0;
    std::int64_t scales = 0;
    std::size_t part = 0;
};

struct MatmulCall {
    MatmulShape shape;
    OperandOffsets left;
    OperandOffsets right;
    std::int64_t outputOffset = 0;
};

// One for Method::Matmul; otherwise one for each matrix that has rows.
std::vector<MatmulCall> matmulCalls(const PassPlan& plan);

} // namespace rafter::gpu
