#include "core/base/text_search.h"
#include "core/io/read/hugging_face/model_layout.h"
#include "core/io/read/text/size_arithmetic.h"

#include <fmt/format.h>

// ViT and its relatives, whose tokens are the patches of an image.
namespace rafter {
namespace {

class VisionBuilder {
public:
    VisionBuilder(const ModelConfig& config, const LayoutWords& words)
        : m_config(config), m_words(words), m_layout(words.devices),
          m_hidden(config.size("hidden_size")) {}

    ModelLayout build() {
        addPatches();
        const std::int64_t layerCount = m_config.layerCount();
        for (m_layer = 0; m_layer < layerCount; ++m_layer) {
            addSelfAttention();
            addMlp();
        }
        addHead();
        return std::move(m_layout);
    }

private:
    bool isDinoV2() const { return m_config.modelType().starts_with("dinov2"); }
    bool isDinoV3() const { return m_config.modelType() == "dinov3_vit"; }

    void addPatches() {
        const auto patch = m_config.heightAndWidth("patch_size");
        const auto trained = m_config.heightAndWidth("image_size");
        const auto image = m_words.imagePixels > 0
                               ? std::array{m_words.imagePixels, m_words.imagePixels}
                               : trained;
        if (image[0] < patch[0] || image[1] < patch[1])
            throw InputError(fmt::format("An image_size of {}×{} holds no patch of {}×{}.",
                                         image[0], image[1], patch[0], patch[1]));
        m_layout.add({.name = isDinoV3() ? "embeddings.patch_embeddings"
                                         : "embeddings.patch_embeddings.projection",
                      .bias = true,
                      .conv = ConvShape{.inChannels = m_config.size("num_channels"),
                                        .outChannels = m_hidden,
                                        .axes = {{image[0], patch[0], patch[0]},
                                                 {image[1], patch[1], patch[1]}}}});
        const std::int64_t classTokens = m_config.sizeOr("class_tokens", 0);
        if (m_config.flag("use_absolute_position_embeddings", true))
            m_layout.addTable((trained[0] / patch[0]) * (trained[1] / patch[1]) + classTokens,
                              m_hidden);
        m_layout.defaultTokens = checkedProduct(image[0] / patch[0], image[1] / patch[1]) +
                                 classTokens + m_config.sizeOr("num_register_tokens", 0);
        m_layout.takesTokens = false;
        m_layout.inputWord = "image_size";
        if (m_words.imagePixels == 0)
            m_layout.notes.push_back(fmt::format(
                "The layers are for the config's image of {}×{} pixels, which is {} tokens. For "
                "another, add image_size=N.",
                image[0], image[1], m_layout.defaultTokens));
    }

    // Most checkpoints still have the name that the module had before transformers 5.
    void addBlockLinear(const std::string& name, const std::string& olderName, std::int64_t n,
                        std::int64_t k, bool bias) {
        const char* blocks = isDinoV2() || isDinoV3() ? "layer" : "layers";
        Names tensors = {fmt::format("{}.{}.{}.weight", blocks, m_layer, name)};
        if (!olderName.empty() && !isDinoV3())
            tensors.push_back(fmt::format("layer.{}.{}.weight", m_layer, olderName));
        m_layout.add({.name = name, .n = n, .k = k, .bias = bias, .tensorPatterns = tensors});
    }

    void addSelfAttention() {
        const std::int64_t allHeads = m_config.size("num_attention_heads");
        const std::int64_t heads = m_layout.share(allHeads, "attention heads");
        const std::int64_t headSize = m_config.sizeOr("head_dim", m_hidden / allHeads);
        const bool bias = m_config.flag("qkv_bias", true);
        for (const std::string part : {"query", "key", "value"})
            addBlockLinear(fmt::format("attention.{}_proj", part[0]), "attention.attention." + part,
                           heads * headSize, m_hidden, m_config.flag(part + "_bias", bias));
        addAttentionProducts(m_layout, "attention", {heads, heads, headSize, headSize},
                             {.fixedCount = m_layout.defaultTokens});
        addBlockLinear("attention.o_proj", "attention.output.dense", m_hidden, heads * headSize,
                       m_config.flag("proj_bias", true));
    }

    // DINOv2's gated MLP has two thirds of the channels, in whole eights, to keep its weights even.
    std::int64_t mlpChannels(bool isGated) const {
        if (!isDinoV2())
            return m_config.size("intermediate_size");
        const auto channels = static_cast<std::int64_t>(static_cast<double>(m_hidden) *
                                                        m_config.ratioOr("mlp_ratio", 4));
        return isGated ? (channels * 2 / 3 + 7) / 8 * 8 : channels;
    }

    void addMlp() {
        const bool isGated = m_config.flag(isDinoV2() ? "use_swiglu_ffn" : "use_gated_mlp");
        const std::int64_t channels = m_layout.share(mlpChannels(isGated), "channels of the MLP");
        const bool bias = m_config.flag("mlp_bias", true);
        if (isGated)
            addBlockLinear("mlp.gate_proj", "mlp.weights_in", channels, m_hidden, bias);
        if (isGated || isDinoV3()) {
            addBlockLinear("mlp.up_proj", "mlp.weights_in", channels, m_hidden, bias);
            addBlockLinear("mlp.down_proj", "mlp.weights_out", m_hidden, channels, bias);
        } else {
            addBlockLinear("mlp.fc1", isDinoV2() ? "" : "intermediate.dense", channels, m_hidden,
                           bias);
            addBlockLinear("mlp.fc2", isDinoV2() ? "" : "output.dense", m_hidden, channels, bias);
        }
    }

    void addHead() {
        const auto addPerImage = [&](const char* name, std::int64_t n, std::int64_t k) {
            if (n > 0)
                m_layout.add({.name = name,
                              .kind = LayerSpec::Kind::PerSequence,
                              .n = n,
                              .k = k,
                              .bias = true});
        };
        const std::string& className = m_config.className();
        if (className.ends_with("WithTeacher")) {
            addPerImage("cls_classifier", m_config.labelCount(), m_hidden);
            addPerImage("distillation_classifier", m_config.labelCount(), m_hidden);
        } else if (className.ends_with("ImageClassification")) {
            // DINOv2 joins the class token with the mean of the patches.
            addPerImage("classifier", m_config.labelCount(), (isDinoV2() ? 2 : 1) * m_hidden);
        } else if (containsText(className, "For")) {
            m_layout.noteUnknownHead(className);
        } else if (m_config.flag("has_pooler")) {
            addPerImage("pooler.dense", m_config.sizeOr("pooler_output_size", m_hidden), m_hidden);
        }
    }

    const ModelConfig& m_config;
    const LayoutWords& m_words;
    ModelLayout m_layout;
    std::int64_t m_hidden;
    std::int64_t m_layer = 0;
};

} // namespace

ModelLayout layOutVision(const ModelConfig& config, const LayoutWords& words) {
    return VisionBuilder(config, words).build();
}

} // namespace rafter
