#pragma once

#include "core/workload/workload.h"

#include <span>

// The reference for an int8 convolution or linear layer that writes int8.
namespace rafter {

// Σ (x − inputZeroPoint)·w, exactly, with padding contributing nothing. Whatever conv.layout says,
// x and the result are channels-first and w is [out, in / groups, taps]. Not for transposed ones.
// A linear layer is a convolution of m images with one axis of size 1.
std::vector<std::int32_t> integerConvolution(const ConvShape& conv, std::span<const std::int8_t> x,
                                             std::span<const std::int8_t> w,
                                             std::int32_t inputZeroPoint = 0);

struct Requantization {
    float inputScale = 1;
    std::vector<float> weightScales; // one, or one for each output channel
    std::vector<float> bias;         // none, or one for each output channel
    bool relu = false;
    float outputScale = 1;
    std::int32_t outputZeroPoint = 0;
};

// Scale, bias, ReLU, and a saturating cast.
std::int8_t requantize(std::int32_t accumulator, std::int64_t channel, const Requantization& chain);

// Of the result of integerConvolution().
std::vector<std::int8_t> requantize(const ConvShape& conv,
                                    std::span<const std::int32_t> accumulators,
                                    const Requantization& chain);

} // namespace rafter
