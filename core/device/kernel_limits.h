#pragma once

#include "core/device/device.h"

namespace rafter {

// Whether any library runs this product in this recipe. None has convolutions with block scales or
// packed weights, or backward passes with packed weights.
bool librariesOffer(const Recipe& recipe, const Workload& product);

// Why no worker has a kernel for this product with packed weights, with a remedy. Empty if they
// have one, and for every other recipe.
std::optional<std::string> whyNotPackable(const Workload& product);

// For a device that lacks a recipe's arithmetic, a sentence that names the weight-only recipe which
// can still run those weights. Empty if the resolved workload runs, or if there is no such recipe.
std::string weightOnlyRemedy(const Workload& workload, const Device& device);

struct Padding {
    Workload padded;
    std::string text; // "n from 30522 to 30528"
};

// GPU libraries refuse a quantized GEMM whose n or k does not fill their loads and scale blocks.
// Empty if this resolved workload needs no padding.
std::optional<Padding> paddingToRun(const Workload& workload, const Device& device);

} // namespace rafter
