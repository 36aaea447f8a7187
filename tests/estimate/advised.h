#pragma once

#include "core/advice/advice_tables.h"
#include "tests/estimate/rows.h"

#include <algorithm>

namespace rafter::test {

// Llama 3.1 70B's sizes.
constexpr const char* llamaConfig = R"({"model_type": "llama", "hidden_size": 8192,
    "intermediate_size": 28672, "num_hidden_layers": 80, "num_attention_heads": 64,
    "num_key_value_heads": 8, "vocab_size": 128256})";

inline ShapeList shapesOf(const std::vector<std::string>& lines) {
    ShapeList model;
    for (const std::string& line : lines)
        std::ranges::move(parseWorkloads(line), std::back_inserter(model.workloads));
    return model;
}

inline ShapeList modelOf(const std::string& config, const std::string& words) {
    return readShapes(Source::pasted(config), splitWords(words).words);
}

inline DeviceAdvice adviceOn(const ShapeList& model, const AdviceOptions& options = {},
                             const std::string& id = "h100-sxm") {
    return advise(model, {*catalogued(id)}, options).devices.at(0);
}

inline const RecipeTotal& totalFor(const DeviceAdvice& advice, const std::string& label,
                                   std::int64_t tokens = 0) {
    const auto isIt = [&](const RecipeTotal& total) {
        return total.label() == label && total.step.tokens == tokens;
    };
    return advice.totals.at(std::ranges::find_if(advice.totals, isIt) - advice.totals.begin());
}

} // namespace rafter::test
