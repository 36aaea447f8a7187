#include "core/advice/advice_parts.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace rafter {

std::string markedRatio(const Speedup& speedup) {
    return formatRatio(speedup.value) + (speedup.verdict == Verdict::TooClose ? "?" : "");
}

std::string stepText(const ModelStep& step) {
    if (step.tokens == 0)
        return step.setting;
    return std::to_string(step.tokens) + (step.setting.empty() ? "" : " " + step.setting);
}

std::string layerLabel(const LayerAdvice& layer) {
    const std::string name = elided(labelOf(layer.baseline().row.workload), 60);
    Names words;
    if (layer.step.tokens > 0)
        words.push_back(fmt::format("tokens={}", layer.step.tokens));
    if (!name.ends_with(layer.step.setting))
        words.push_back(layer.step.setting);
    return fmt::format("{}{}{}", name, words.empty() ? "" : " at ", joinText(words, " "));
}

} // namespace rafter
