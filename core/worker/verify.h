#pragma once

#include "core/worker/operands.h"

// Each check returns a description of the first mismatch, or nothing.
namespace rafter {

// Relative rounding errors that a correct kernel may commit, besides rounding its output.
struct Tolerance {
    double term = 0;         // of each product: tf32's short mantissa, a Winograd transform
    double accumulator = 0;  // of each addition; 0 for integers
    double intermediate = 0; // of the sum before bias, if it is stored or scaled on the way
};

// From the arithmetic, `fast_accum` and `fusion`. Widen it for what only the back end knows.
Tolerance toleranceOf(const Workload& workload);

// One pass of a GEMM or convolution, in the shapes of operands.h. Of quantized operands give the
// codes and scales that the product really read, and check those with verifyQuantized().
struct ProductCheck {
    Pass pass = Pass::Inference;
    Values left;
    Values right;
    std::span<const float> bias; // the forward pass applies it, and the workload's `act`

    Values output; // as stored: a requantized output's codes, without `outputScale`
    DataType outputType = DataType::Fp32;
    double outputScale = 1;
    int outputZeroPoint = 0;

    std::optional<Tolerance> tolerance; // by default toleranceOf()
};

// Compares the corners of every group and seeded samples of the output with float64 sums.
std::optional<std::string> verifyProduct(const Workload& workload, const ProductCheck& check);

// A scale with which a requantized output fills its type. Reads all but `output` and its scale.
float calibrateOutputScale(const Workload& workload, const ProductCheck& check);

// What a quantizer read: `type` elements, row after row.
struct QuantizerInput {
    const void* data = nullptr;
    DataType type = DataType::Fp32;
    std::optional<float> staticAmax;
    float headroom = 1; // multiplies every amax: 2 leaves the top bit of the codes unused
};

// Elements and scales must equal the reference's exactly, in the first, last and seeded rows.
std::optional<std::string> verifyQuantized(const QuantizerInput& input,
                                           const QuantizedValues& output);

// Scans a whole floating-point output for poison or overflow, which samples could miss.
std::optional<std::string> verifyFinite(const void* data, DataType type, std::int64_t count);

} // namespace rafter
