#pragma once

#include "core/workload/recipe.h"
#include "gpu/kernels/queue.h"
#include "gpu/rules/few_rows.h"

// Kernels for weights that are narrower than the arithmetic.
namespace rafter::gpu {

// Row-major codes and scales, as QuantizedMatrix has them. Rows are multiples of 16 bytes.
struct PackedMatrix {
    OperandFormat format;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    const void* codes = nullptr;
    const void* scales = nullptr;       // of format.scaling.type
    const float* tensorScale = nullptr; // may be null
};

// Writes the matrix's values, scales applied, as bf16 or fp16.
void launchUnpack(const Queue& queue, const PackedMatrix& matrix, DataType type, void* values);

// output = relu(input · weightsᵀ + bias)
struct FewRowsJob {
    PackedMatrix weights;                // all matrices, one below the other
    std::int64_t channels = 0;           // the rows of one of them
    DataType inputType = DataType::Bf16; // or fp16, or for int4 weights int8
    const void* input = nullptr;
    const float* inputScales = nullptr; // for int8: one for each row

    FewRowsTiling tiling;
    const RowTile* tiles = nullptr; // on the device, unless the rows are those of one matrix
    int warps = 1;                  // the warps that share each sum

    const float* bias = nullptr;
    bool relu = false;
    DataType outputType = DataType::Bf16; // or fp16 or fp32
    void* output = nullptr;
};
// Runs without tensor cores, in one of fewRowsShapes().
void launchFewRows(const Queue& queue, const FewRowsJob& job);
// Runs on tensor cores, in one of tensorRowsShapes(). Scaled 4-bit weights are rounded to 16 bits.
void launchTensorRows(const Queue& queue, const FewRowsJob& job);

} // namespace rafter::gpu
