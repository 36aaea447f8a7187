#pragma once

#include "core/quant/quantize.h"
#include "core/workload/geometry.h"

#include <cstddef>
#include <functional>
#include <span>

// Seeded test data. Every operand is a row-major matrix (B is `batch`, G is `groups`):
//
//              left                 right                output
//   gemm       X  [B·m, k]          W  [B·G·n, k]        Y  [B·m, n]
//     dgrad    dY [B·m, n]          Wᵀ [B·G·k, n]        dX [B·m, k]
//     wgrad    dYᵀ[B·n, m]          Xᵀ [B·k, m]          dW [B·G·n, k]
//   conv       X  [pixels, cin]     W  [cout, taps·cin/G]  Y  [pixels, cout]
//     dgrad    dY [pixels, cout]    W  as above          dX [pixels, cin]
//     wgrad    dY [pixels, cout]    X  [pixels, cin]     dW as W
//   quantize   X  [m, k]
//
// A GEMM's groups own consecutive stretches of m, as groupRows() gives them. Pixels run over the
// images, then the axes. A row of a convolution's W is an output channel, transposed or not, and
// the input channel varies fastest in it.
namespace rafter {

enum class Side { Left, Right, Output };

struct MatrixShape {
    std::int64_t rows = 0;
    std::int64_t columns = 0;

    std::int64_t elements() const { return rows * columns; }
    bool operator==(const MatrixShape&) const = default;
};

// `pass` is never Training, here and below.
MatrixShape operandShape(const Workload& workload, Pass pass, Side side);

// The left or right operand, from the workload's `data` and `seed`, rounded to `type` (fp64, fp32,
// fp16 or bf16). Weights are scaled so that outputs stay near 1. It runs at the speed of memcpy:
// the values repeat, with a prime period.
std::vector<std::byte> makeOperand(const Workload& workload, Pass pass, Side side, DataType type);
std::vector<float> makeOperand(const Workload& workload, Pass pass, Side side);

// One entry an output column, exact in every 16-bit type. Empty without `bias`.
std::vector<float> makeBias(const Workload& workload);

// Fill an output with this before the run that is verified: NaN, or an integer's extreme.
std::byte poisonByte(DataType type);

// The real number at a place of a matrix, scales applied. It refers to the storage that it was made
// from. Wrap one to describe padded rows or any other layout.
using Values = std::function<double(std::int64_t row, std::int64_t column)>;

// Unscaled elements of any type. `stride` is the elements from one row to the next.
Values valuesOf(const void* data, DataType type, std::int64_t stride);

// Storage that is [images, channels, pixelsPerImage], read as [pixels, channels].
Values channelsFirstValues(const void* data, DataType type, std::int64_t channels,
                           std::int64_t pixelsPerImage);

// One-byte block scales in the layout of tiledScaleOffset().
Values tiledScaleValues(const void* data, DataType type, std::int64_t scalesPerRow);

// A quantized operand, however it is laid out.
struct QuantizedValues {
    OperandFormat format;
    MatrixShape shape;
    Values elements; // unscaled
    Values scales;   // over scaleGrid()
    float tensorScale = 1;
};
Values dequantized(QuantizedValues quantized);

} // namespace rafter
