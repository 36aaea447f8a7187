#include "core/io/read/hugging_face/model_layout.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace rafter {

std::int64_t AttendedKeys::seenAt(std::int64_t context) const {
    if (fixedCount > 0)
        return fixedCount;
    const std::int64_t summaries = tokensPerSummary > 0 ? context / tokensPerSummary : 0;
    return (window > 0 ? std::min(context, window) : context) +
           (mostSummaries > 0 ? std::min(summaries, mostSummaries) : summaries);
}

double AttendedKeys::cachedValuesAt(std::int64_t context) const {
    const std::int64_t tokens = fixedCount > 0                      ? fixedCount
                                : window > 0 && !cachesBeyondWindow ? std::min(context, window)
                                                                    : context;
    const std::int64_t summaries = tokensPerSummary > 0 ? context / tokensPerSummary : 0;
    return static_cast<double>(cachedPerToken) * static_cast<double>(tokens) +
           static_cast<double>(cachedPerSummary) * static_cast<double>(summaries);
}

void ModelLayout::add(LayerSpec layer) {
    // Sums over the layers must not overflow.
    if (std::max(layer.n, layer.k) > std::int64_t{1} << 40)
        throw InputError(fmt::format("The config's sizes make {} a matrix of {} by {}, which is "
                                     "too large.",
                                     layer.name, layer.n, layer.k));
    if (layer.tensorPatterns.empty() && !layer.isAttention() && !layer.conv)
        layer.tensorPatterns = {layer.name + ".weight"};
    for (std::string& pattern : layer.tensorPatterns)
        pattern.insert(0, m_prefix);
    const auto shapeOf = [](const LayerSpec& spec) {
        return std::tie(spec.name, spec.n, spec.k, spec.bias, spec.groups, spec.rowsPerToken,
                        spec.keys.window, spec.keys.tokensPerSummary, spec.keys.mostSummaries);
    };
    const auto alike = std::ranges::find_if(
        layers, [&](const LayerSpec& known) { return shapeOf(known) == shapeOf(layer); });
    if (alike == layers.end()) {
        layers.push_back(std::move(layer));
        return;
    }
    ++alike->count;
    alike->keys.cachedPerToken += layer.keys.cachedPerToken;
    alike->keys.cachedPerSummary += layer.keys.cachedPerSummary;
    alike->tensorPatterns.insert(alike->tensorPatterns.end(), layer.tensorPatterns.begin(),
                                 layer.tensorPatterns.end());
}

void ModelLayout::addTable(std::int64_t rows, std::int64_t columns) {
    embeddingWeightCount += static_cast<double>(rows) * static_cast<double>(columns);
}

void ModelLayout::noteUnknownHead(const std::string& className) {
    notes.push_back(fmt::format("The head of the class '{}' is not known, and is left out.",
                                elided(className, 60)));
}

std::int64_t ModelLayout::share(std::int64_t size, std::string_view what) const {
    if (size % m_devices != 0)
        throw WordError("tp",
                        fmt::format("tp={} does not divide the {} {}.", m_devices, size, what));
    return size / m_devices;
}

std::int64_t ModelLayout::shareOfKeyHeads(std::int64_t heads, std::string_view what) const {
    if (heads < 1)
        throw InputError("num_key_value_heads must be at least 1.");
    return m_devices % heads == 0 ? 1 : share(heads, what);
}

std::int64_t ModelLayout::shareOfVocabulary(std::int64_t size) const {
    return ceilDiv(size, m_devices);
}

void addAttentionProducts(ModelLayout& layout, const std::string& name, const AttentionHeads& heads,
                          const AttendedKeys& keys, std::int64_t fixedTokens) {
    if (heads.queries % heads.keys != 0)
        throw InputError(fmt::format("{} key-value heads cannot serve {} attention heads evenly.",
                                     heads.keys, heads.queries));
    LayerSpec product{.name = name + ".scores",
                      .kind = LayerSpec::Kind::Scores,
                      .k = heads.keySize,
                      .groups = heads.keys,
                      .rowsPerToken = heads.queries / heads.keys,
                      .fixedTokens = fixedTokens,
                      .keys = keys};
    layout.add(product);
    product.keys.cachedPerToken = product.keys.cachedPerSummary = 0;
    product.name = name + ".values";
    product.kind = LayerSpec::Kind::Values;
    product.n = heads.valueSize;
    product.k = 0;
    layout.add(product);
}

} // namespace rafter
