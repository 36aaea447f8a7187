#include "core/io/read/hugging_face/model_layout.h"

#include "core/base/units.h"
#include "core/io/read/input_limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace rafter {

void ModelLayout::add(LayerSpec layer) {
    if (layer.tensorPatterns.empty() && !layer.isAttention())
        layer.tensorPatterns = {layer.name + ".weight"};
    for (std::string& pattern : layer.tensorPatterns)
        pattern.insert(0, m_prefix);
    const auto shapeOf = [](const LayerSpec& spec) {
        return std::tie(spec.name, spec.n, spec.k, spec.groups, spec.rowsPerToken, spec.window);
    };
    const auto alike = std::ranges::find_if(
        layers, [&](const LayerSpec& known) { return shapeOf(known) == shapeOf(layer); });
    if (alike == layers.end()) {
        layers.push_back(std::move(layer));
        return;
    }
    ++alike->count;
    alike->cachedPerToken += layer.cachedPerToken;
    alike->tensorPatterns.insert(alike->tensorPatterns.end(), layer.tensorPatterns.begin(),
                                 layer.tensorPatterns.end());
}

std::int64_t ModelLayout::share(std::int64_t size, std::string_view what) const {
    if (size % m_devices != 0)
        throw WordError("tp",
                        fmt::format("tp={} does not divide the {} {}.", m_devices, size, what));
    return size / m_devices;
}

std::int64_t ModelLayout::shareOfKeyHeads(std::int64_t heads) const {
    if (heads < 1)
        throw InputError("num_key_value_heads must be at least 1.");
    return m_devices % heads == 0 ? 1 : share(heads, "key-value heads");
}

std::int64_t ModelLayout::shareOfVocabulary(std::int64_t size) const {
    return ceilDiv(size, m_devices);
}

void addAttentionProducts(ModelLayout& layout, const std::string& name, std::int64_t queryHeads,
                          std::int64_t keyHeads, std::int64_t keySize, std::int64_t valueSize,
                          std::int64_t window, LayerCache cache) {
    if (queryHeads % keyHeads != 0)
        throw InputError(fmt::format("{} key-value heads cannot serve {} attention heads evenly.",
                                     keyHeads, queryHeads));
    LayerSpec product{.name = name + ".scores",
                      .kind = LayerSpec::Kind::Scores,
                      .k = keySize,
                      .groups = keyHeads,
                      .rowsPerToken = queryHeads / keyHeads,
                      .window = window,
                      .cachedPerToken = cache.valuesPerToken,
                      .cachesBeyondWindow = cache.beyondWindow};
    layout.add(product);
    product.cachedPerToken = 0;
    product.name = name + ".values";
    product.kind = LayerSpec::Kind::Values;
    product.n = valueSize;
    product.k = 0;
    layout.add(product);
}

std::int64_t layerCountOf(const ModelConfig& config) {
    const std::int64_t count = config.size("num_hidden_layers n_layer n_layers");
    limit::require(count, limit::modelLayers, "layers", "The model");
    return count;
}

} // namespace rafter
