#include "core/io/read/hugging_face/served_config.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/formats.h"
#include "core/io/read/hugging_face/model_layout.h"
#include "core/io/read/shape_readers.h"

#include <algorithm>
#include <fmt/format.h>

namespace rafter {
namespace {

// A step is added up from blocks that each have attention, a gated MLP and one residual stream.
std::string_view whyNotServed(Architecture architecture) {
    switch (architecture) {
    case Architecture::Bert:
    case Architecture::DistilBert:
    case Architecture::Vit:
        return "is an encoder, which generates no tokens";
    case Architecture::T5:
    case Architecture::Whisper:
        return "is an encoder-decoder model, and serving is estimated only for decoders";
    case Architecture::NemotronH:
        return "has Mamba layers and ungated MLPs, whose cost in a server is not modelled";
    case Architecture::DeepSeekV4:
        return "has compressed attention and several residual streams, whose cost in a server is "
               "not modelled";
    case Architecture::Glm5Next:
        return "has several residual streams, whose cost in a server is not modelled";
    default:
        return {};
    }
}

class ServedModelBuilder {
public:
    ServedModelBuilder(const ModelConfig& config, std::int64_t devices)
        : m_config(config), m_model{.devices = devices,
                                    .hidden = config.size("hidden_size n_embd"),
                                    .layerCount = config.layerCount()} {}

    ServedModel build() {
        const ModelLayout layout = layOutDecoder(m_config, m_model.devices);
        m_model.embeddingWeightCount = layout.embeddingWeightCount;
        m_model.stateBytesPerRequest = layout.stateBytesPerRequest;
        addOnce(m_model.uncheckedAttention, layout.stateBytesPerRequest > 0 ? "linear" : "");
        for (const LayerSpec& layer : layout.layers) {
            if (layer.kind == LayerSpec::Kind::Scores)
                addAttention(layer);
            else if (layer.isAttention())
                continue;
            else if (containsText("." + layer.name, ".experts."))
                addExperts(layer);
            else
                addProduct(layer);
        }
        if (!layout.generatesTokens())
            throw InputError(fmt::format("The class {} has no known head that generates tokens. "
                                         "`rafter advise` gives its totals.",
                                         elided(m_config.className(), 60)));
        return std::move(m_model);
    }

private:
    void addAttention(const LayerSpec& scores) {
        const AttendedKeys& keys = scores.keys;
        AttentionShape shape{.heads = scores.groups * scores.rowsPerToken,
                             .headSize = scores.k,
                             .keyHeads = scores.groups,
                             .window = keys.window};
        if (m_config.architecture() == Architecture::DeepSeek) {
            shape.headSize = m_config.size("v_head_dim");
            shape.latent = m_config.size("kv_lora_rank") + m_config.size("qk_rope_head_dim");
            addOnce(m_model.uncheckedAttention, "latent");
        }
        if (keys.window > 0 && keys.cachesBeyondWindow)
            addOnce(m_model.uncheckedAttention, "sparse");
        m_model.attention.push_back(
            {shape, scores.count, keys.cachedPerToken, keys.cachesBeyondWindow,
             keys.window > 0 && m_config.architecture() == Architecture::Llama4});
    }

    // The down-projection has all of the layer's sizes.
    void addExperts(const LayerSpec& layer) {
        if (layer.name.ends_with("down_proj"))
            m_model.experts.push_back({{.hidden = layer.n,
                                        .channels = layer.k * m_model.devices,
                                        .experts = layer.groups,
                                        .expertsPerToken = layer.rowsPerToken},
                                       layer.count});
    }

    // The parts of a fused product follow one another, and are in the same layers.
    void addProduct(const LayerSpec& layer) {
        const Workload workload{.shape = GemmShape{1, 1, layer.n, layer.k}, .name = layer.name};
        const std::optional<std::string> fused = fusedProductOf(workload);
        std::vector<ServedModel::Product>& products = m_model.products;
        if (fused && fused == m_lastFused && products.back().k == layer.k &&
            products.back().count == layer.count)
            products.back().n += layer.n;
        else
            products.push_back({layer.n, layer.k, layer.count, roleOf(workload)});
        products.back().isGated = layer.name.ends_with("up_proj");
        m_lastFused = fused;
    }

    const ModelConfig& m_config;
    ServedModel m_model;
    std::optional<std::string> m_lastFused;
};

} // namespace

ServedConfig::ServedConfig(std::string_view text, std::string sourceName)
    : m_config(std::make_shared<ModelConfig>(text, sourceName)),
      m_sourceName(std::move(sourceName)) {
    if (const std::string_view why = whyNotServed(m_config->architecture()); !why.empty())
        throw InputError(
            fmt::format("{} {}. `rafter advise` gives its totals.", m_sourceName, why));
}

bool ServedConfig::isModelled(std::string_view text, const std::string& sourceName) {
    return whyNotServed(ModelConfig(text, sourceName).architecture()).empty();
}

ServedModel ServedConfig::modelOn(std::int64_t devices) const {
    try {
        return ServedModelBuilder(*m_config, devices).build();
    } catch (const WordError&) {
        throw;
    } catch (const InputError& error) {
        throw InputError(m_sourceName + ": " + error.what());
    }
}

CheckpointQuantization ServedConfig::quantization() const {
    return m_config->quantization();
}

std::int64_t ServedConfig::positionCount() const {
    return m_config->sizeOr("max_position_embeddings n_positions", 0);
}

Names ServedConfig::notes() const {
    return m_config->notes();
}

std::string readConfigText(const Source& source) {
    if (const FileFormat& format = recognize(source); format.id != "config")
        throw InputError(fmt::format("{} is {}, but serving needs a model's config.json.",
                                     source.name, format.description));
    return readConfigWithQuantization(configOf(source));
}

} // namespace rafter
