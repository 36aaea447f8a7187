#pragma once

#include "core/worker/operands.h"

// Each check returns a description of the first mismatch, or nothing.
namespace rafter {

// Relative rounding errors that a correct kernel may commit, besides rounding its output.
struct Tolerance {
    double term = 0;         // of each product: tf32's short mantissa, an fp8 unit's truncation
    double accumulator = 0;  // of each addition; 0 for integers
    double intermediate = 0; // of the sum before bias, if it is stored or scaled on the way
    double transform = 0;    // of a Winograd or FFT tile, whose largest terms reach all its outputs
};

// The tolerance that follows from the arithmetic, `fast_accum` and `fusion`. A back end widens it
// for errors that only it knows of.
Tolerance toleranceOf(const Workload& workload);

// One pass of a GEMM or convolution, in the shapes of operands.h. For quantized operands, give the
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

inline bool appliesRelu(const Workload& workload, Pass pass) {
    return pass == Pass::Inference && workload.activation == Activation::Relu;
}

// Reads the whole output, and compares the places of checked_places.h with float64 sums. Each must
// be within its tolerance, and their combined error must be small relative to the sums.
std::optional<std::string> verifyProduct(const Workload& workload, const ProductCheck& check);

// A scale with which a requantized output fills the range of its type. It ignores `output` and
// `outputScale` in the check.
float calibrateOutputScale(const Workload& workload, const ProductCheck& check);

// What a quantizer read: `type` elements, row after row.
struct QuantizerInput {
    const void* data = nullptr;
    DataType type = DataType::Fp32;
    std::optional<float> staticAmax;
    float headroom = 1; // multiplies every amax: 2 leaves the top bit of the codes unused
};

// Elements and scales must equal the reference's exactly, in every row.
std::optional<std::string> verifyQuantized(const QuantizerInput& input,
                                           const QuantizedValues& output);

// Scans floating-point values that have no reference for poison or overflow.
std::optional<std::string> verifyFinite(const void* data, DataType type, std::int64_t count);

} // namespace rafter
