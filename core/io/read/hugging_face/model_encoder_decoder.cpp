#include "core/base/text_search.h"
#include "core/io/read/hugging_face/model_layout.h"

#include <fmt/format.h>

#include <algorithm>

// T5 and Whisper. A step runs the encoder on its own tokens, and the decoder on the step's.
namespace rafter {
namespace {

constexpr std::int64_t usualTextTokens = 512;
constexpr std::int64_t usualGeneratedTokens = 128;

// The blocks of an encoder or of a decoder.
struct BlockStack {
    ModelLayout& layout;
    std::string name;
    std::int64_t hidden = 0;
    std::int64_t heads = 0; // on one device, as the channels are
    std::int64_t headSize = 0;
    std::int64_t channels = 0;
    std::int64_t encoderTokens = 0; // 0 where an encoder alone runs the step's tokens
    bool isWhisper = false;

    bool isDecoder() const { return name == "decoder"; }
    std::int64_t fixedTokens() const { return isDecoder() ? 0 : encoderTokens; }

    void addLinear(const std::string& module, std::int64_t n, std::int64_t k,
                   std::int64_t tokens) const {
        layout.add({.name = name + "." + module,
                    .n = n,
                    .k = k,
                    .bias = isWhisper && !module.ends_with("k_proj"),
                    .fixedTokens = tokens,
                    .tensorPatterns = {module + ".weight"}});
    }

    // Cross-attention takes its keys and values from the encoder's tokens.
    void addAttention(const std::string& module, bool isCross) const {
        const std::int64_t width = heads * headSize;
        const std::int64_t keyTokens = isCross ? encoderTokens : fixedTokens();
        const std::string suffix = isWhisper ? "_proj" : "";
        addLinear(module + ".q" + suffix, width, hidden, fixedTokens());
        addLinear(module + ".k" + suffix, width, hidden, keyTokens);
        addLinear(module + ".v" + suffix, width, hidden, keyTokens);
        addAttentionProducts(
            layout, name + "." + module, {heads, heads, headSize, headSize},
            {.cachedPerToken = isDecoder() ? 2 * width : 0, .fixedCount = keyTokens},
            fixedTokens());
        addLinear(module + (isWhisper ? ".out_proj" : ".o"), hidden, width, fixedTokens());
    }

    void addMlp(const Names& expanding, const std::string& contracting) const {
        for (const std::string& module : expanding)
            addLinear(module, channels, hidden, fixedTokens());
        addLinear(contracting, hidden, channels, fixedTokens());
    }
};

std::int64_t settleEncoderTokens(ModelLayout& layout, const LayoutWords& words, std::int64_t usual,
                                 std::string_view meaning) {
    layout.inputWord = "encoder_tokens";
    if (words.encoderTokens > 0)
        return words.encoderTokens;
    layout.notes.push_back(fmt::format(
        "The encoder's layers are for encoder_tokens={}{}. Add that word for another length.",
        usual, meaning));
    return usual;
}

void noteWhatRunsOnce(ModelLayout& layout) {
    layout.notes.emplace_back(
        "tokens= counts the decoder's tokens. Each step lists the encoder and cross-attention's "
        "keys and values too, although generation computes them only once for a request.");
}

void addT5Stack(const ModelConfig& config, ModelLayout& layout, const std::string& name,
                std::int64_t encoderTokens) {
    const BlockStack stack{
        layout,
        name,
        config.size("d_model hidden_size"),
        layout.share(config.size("num_heads num_attention_heads"), "attention heads"),
        config.size("head_dim d_kv"),
        layout.share(config.size("d_ff"), "channels of the MLP"),
        encoderTokens};
    const std::int64_t blocks =
        config.layerCount(stack.isDecoder() && config.sizeOr("num_decoder_layers", -1) >= 0
                              ? "num_decoder_layers"
                              : "num_layers num_hidden_layers");
    const bool isGated = config.text("feed_forward_proj").starts_with("gated");
    for (std::int64_t block = 0; block < blocks; ++block) {
        int sublayer = 0;
        const auto enterNext = [&] {
            layout.enter(fmt::format("{}.block.{}.layer.{}.", name, block, sublayer++));
        };
        enterNext();
        stack.addAttention("SelfAttention", false);
        if (stack.isDecoder()) {
            enterNext();
            stack.addAttention("EncDecAttention", true);
        }
        enterNext();
        stack.addMlp(isGated ? Names{"DenseReluDense.wi_0", "DenseReluDense.wi_1"}
                             : Names{"DenseReluDense.wi"},
                     "DenseReluDense.wo");
    }
    layout.enter("");
    layout.addTable(config.size("relative_attention_num_buckets") *
                        (config.modelType() == "umt5" ? blocks : 1),
                    stack.heads);
}

void addWhisperStack(const ModelConfig& config, ModelLayout& layout, const std::string& name,
                     std::int64_t encoderTokens) {
    const std::int64_t hidden = config.size("d_model hidden_size");
    const std::int64_t allHeads = config.size(name + "_attention_heads");
    if (hidden % allHeads != 0)
        throw InputError(fmt::format("{}_attention_heads={} does not divide d_model={}.", name,
                                     allHeads, hidden));
    const BlockStack stack{layout,
                           name,
                           hidden,
                           layout.share(allHeads, "attention heads"),
                           hidden / allHeads,
                           layout.share(config.size(name + "_ffn_dim"), "channels of the MLP"),
                           encoderTokens,
                           true};
    const std::int64_t blocks = config.layerCount(name + "_layers");
    for (std::int64_t block = 0; block < blocks; ++block) {
        layout.enter(fmt::format("{}.layers.{}.", name, block));
        stack.addAttention("self_attn", false);
        if (stack.isDecoder())
            stack.addAttention("encoder_attn", true);
        stack.addMlp({"fc1"}, "fc2");
    }
    layout.enter("");
    layout.addTable(
        config.size(stack.isDecoder() ? "max_target_positions" : "max_source_positions"), hidden);
}

// Two frames of the spectrogram become one token.
void addWhisperConvolutions(const ModelConfig& config, ModelLayout& layout, std::int64_t tokens) {
    const std::int64_t hidden = config.size("d_model hidden_size");
    const auto add = [&](const char* name, std::int64_t inChannels, std::int64_t stride) {
        layout.add({.name = name,
                    .bias = true,
                    .conv = ConvShape{.inChannels = inChannels,
                                      .outChannels = hidden,
                                      .axes = {{2 * tokens, 3, stride, 1, 1}}}});
    };
    add("encoder.conv1", config.size("num_mel_bins"), 1);
    add("encoder.conv2", hidden, 2);
}

// Adds the table of tokens, and the head over the vocabulary if the class has one.
void addVocabulary(const ModelConfig& config, ModelLayout& layout, const std::string& head,
                   const std::string& table) {
    const std::string& className = config.className();
    const bool generates =
        className.empty() || containsAny(className, {"Generation", "LMHead", "CausalLM"});
    // transformers 5 saves every T5 as tied, and records an untied one in scale_decoder_outputs.
    const bool isTied = generates && config.flag("tie_word_embeddings") &&
                        config.flag("scale_decoder_outputs", true);
    const std::int64_t vocabulary = layout.shareOfVocabulary(config.size("vocab_size"));
    const std::int64_t hidden = config.size("d_model hidden_size");
    layout.addTable(isTied ? 0 : vocabulary, hidden);
    if (generates)
        layout.add({.name = head,
                    .n = vocabulary,
                    .k = hidden,
                    .tensorPatterns = isTied ? Names{table} : Names{}});
    else if (!className.ends_with("Model") &&
             !containsAny(className, {"Classification", "QuestionAnswering"}))
        layout.noteUnknownHead(className);
}

} // namespace

ModelLayout layOutT5(const ModelConfig& config, const LayoutWords& words) {
    ModelLayout layout(words.devices);
    const std::string& className = config.className();
    if (containsAny(className, {"EncoderModel", "TokenClassification"})) {
        layout.defaultTokens = usualTextTokens;
        addT5Stack(config, layout, "encoder", 0);
    } else {
        layout.defaultTokens = usualGeneratedTokens;
        const std::int64_t encoderTokens = settleEncoderTokens(layout, words, usualTextTokens, "");
        addT5Stack(config, layout, "encoder", encoderTokens);
        addT5Stack(config, layout, "decoder", encoderTokens);
        noteWhatRunsOnce(layout);
    }
    addVocabulary(config, layout, "lm_head", "shared.weight");
    const std::int64_t hidden = config.size("d_model hidden_size");
    const auto add = [&](const char* name, std::int64_t n, LayerSpec::Kind kind) {
        layout.add({.name = name, .kind = kind, .n = n, .k = hidden, .bias = true});
    };
    if (className.ends_with("SequenceClassification")) {
        add("classification_head.dense", hidden, LayerSpec::Kind::PerSequence);
        add("classification_head.out_proj", config.labelCount(), LayerSpec::Kind::PerSequence);
    } else if (containsAny(className, {"TokenClassification", "QuestionAnswering"})) {
        add(className.ends_with("Answering") ? "qa_outputs" : "classifier", config.labelCount(),
            LayerSpec::Kind::PerToken);
    }
    return layout;
}

ModelLayout layOutWhisper(const ModelConfig& config, const LayoutWords& words) {
    ModelLayout layout(words.devices);
    const std::int64_t positions = config.size("max_source_positions");
    constexpr double tokensPerSecond = 50;
    const std::int64_t encoderTokens =
        settleEncoderTokens(layout, words, positions,
                            fmt::format(", which is {:g} s of audio",
                                        static_cast<double>(positions) / tokensPerSecond));
    // A causal Whisper is a decoder that borrows another model's encoder.
    if (!config.className().ends_with("CausalLM")) {
        addWhisperConvolutions(config, layout, encoderTokens);
        addWhisperStack(config, layout, "encoder", encoderTokens);
    }
    if (config.className().ends_with("AudioClassification")) {
        layout.defaultTokens = encoderTokens;
        layout.takesTokens = false;
        const std::int64_t projected = config.size("classifier_proj_size");
        layout.add({.name = "projector",
                    .n = projected,
                    .k = config.size("d_model hidden_size"),
                    .bias = true});
        layout.add({.name = "classifier",
                    .kind = LayerSpec::Kind::PerSequence,
                    .n = config.labelCount(),
                    .k = projected,
                    .bias = true});
        return layout;
    }
    layout.defaultTokens = std::min(usualGeneratedTokens, config.size("max_target_positions"));
    addWhisperStack(config, layout, "decoder", encoderTokens);
    addVocabulary(config, layout, "proj_out", "decoder.embed_tokens.weight");
    noteWhatRunsOnce(layout);
    return layout;
}

} // namespace rafter
