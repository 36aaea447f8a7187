#pragma once

#include "core/advice/advice.h"

// The changes that the advice recommends, layer by layer and as a config for torchao or
// llm-compressor.
namespace rafter {

// A plan points into the Advice that it was made from, which must outlive it.
struct Plan {
    struct Layer {
        const LayerAdvice* advice = nullptr;
        const Candidate* choice = nullptr;
    };

    const DeviceAdvice* device = nullptr;   // the fastest device that the model fits on
    std::vector<const RecipeTotal*> totals; // one a step, or none
    std::vector<Layer> changedLayers;       // a layer appears once for each step
};

Plan planOf(const Advice& advice); // `advice` must have at least one device

// Why the plan cannot be written as a config for its stack, as a sentence. Empty if it can.
std::string whyNoConfig(const Plan& plan);
// The config's text. Throws InputError with the sentence of whyNoConfig() if there is one.
std::string configText(const Plan& plan, Stack stack);

// A sentence that says which kernels' times the advice for this stack is based on.
std::string stackEvidenceLine(const Advice& advice, Stack stack);

} // namespace rafter
