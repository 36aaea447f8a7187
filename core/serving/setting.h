#pragma once

#include "core/network/served_model.h"
#include "core/workload/words.h"

namespace rafter {

// One way to serve a model.
struct ServingSetting {
    std::int64_t inputTokens = 1024; // per request, as is outputTokens
    std::int64_t outputTokens = 256;
    std::int64_t batch = 1; // requests in flight
    std::int64_t devices = 1;
    // The expert-parallel size: the factor of `devices` over which whole experts are divided.
    std::int64_t expertSplit = 1;
    std::optional<Recipe> recipe; // empty: the device's baseline
    Scope scope = Scope::All;
    bool hasFp8Cache = false;

    bool operator==(const ServingSetting&) const = default;
};

const std::vector<WordInfo>& servingWords();

// The cross product, the last word varying fastest. Without the word `recipe`, the checkpoint gives
// recipe, scope and cache. Throws WordError.
std::vector<ServingSetting> expandSettings(const std::vector<Word>& words,
                                           const CheckpointQuantization& checkpoint);

} // namespace rafter
