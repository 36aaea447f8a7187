#pragma once

#include "core/worker/values.h"
#include "core/workload/geometry.h"

#include <compare>
#include <cstddef>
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

struct Place {
    std::int64_t row = 0;
    std::int64_t column = 0;

    auto operator<=>(const Place&) const = default;
};

// `pass` is never Training, here and below.
MatrixShape operandShape(const Workload& workload, Pass pass, Side side);

// The left or right operand, from the workload's `data` and `seed`, rounded to `type` (fp64, fp32,
// fp16 or bf16). Weights are scaled so that outputs stay near 1. It runs at the speed of memcpy:
// the values repeat, with a prime period.
std::vector<std::byte> makeOperand(const Workload& workload, Pass pass, Side side, DataType type);
std::vector<float> makeOperand(const Workload& workload, Pass pass, Side side);

// The forward pass's right operand in the recipe's format, for kernels that unpack their weights.
QuantizedMatrix makeQuantizedWeights(const Workload& workload);

// One entry for each output column, exact in every 16-bit type. Empty without `bias`.
std::vector<float> makeBias(const Workload& workload);

// Fill an output with this before the run that is verified: NaN, or an integer's extreme.
std::byte poisonByte(DataType type);

} // namespace rafter
