#pragma once

#include "core/device/device.h"

namespace rafter {

// Libraries have no convolution with block scales or weight-only, and nobody trains weight-only.
bool librariesOffer(const Recipe& recipe, const Workload& product);

struct Padding {
    Workload padded;
    std::string text; // "n from 30522 to 30528"
};

// GPU libraries refuse a quantized GEMM whose n or k does not fill their loads and scale blocks.
// Empty if this resolved workload needs no padding.
std::optional<Padding> paddingToRun(const Workload& workload, const Device& device);

} // namespace rafter
