#include "core/base/text_search.h"
#include "core/io/read/hugging_face/model_layout.h"

#include <fmt/format.h>

// BERT and its relatives, which differ in their names and in the head that their class adds.
namespace rafter {
namespace {

struct EncoderNames {
    const char *attention, *query, *key, *value, *output, *expand, *contract, *transform, *decoder;
};

const EncoderNames& encoderNamesOf(const ModelConfig& config) {
    static const EncoderNames bert = {"attention.self",         "attention.self.query",
                                      "attention.self.key",     "attention.self.value",
                                      "attention.output.dense", "intermediate.dense",
                                      "output.dense",           "cls.predictions.transform.dense",
                                      "cls.predictions.decoder"};
    static const EncoderNames roberta = {bert.attention, bert.query,      bert.key,
                                         bert.value,     bert.output,     bert.expand,
                                         bert.contract,  "lm_head.dense", "lm_head.decoder"};
    static const EncoderNames distilled = {
        "attention", "attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin",
        "ffn.lin1",  "ffn.lin2",        "vocab_transform", "vocab_projector"};
    return config.modelType() == "bert"         ? bert
           : config.modelType() == "distilbert" ? distilled
                                                : roberta;
}

// Returns whether the head shares the table of embeddings.
bool addEncoderHead(const ModelConfig& config, ModelLayout& layout, std::int64_t hidden) {
    const std::string& className = config.className();
    const bool isDistilled = config.architecture() == Architecture::DistilBert;
    const bool isBert = config.modelType() == "bert";
    const auto add = [&](const char* name, std::int64_t n, LayerSpec::Kind kind) {
        layout.add({.name = name, .kind = kind, .n = n, .k = hidden, .bias = true});
    };
    using enum LayerSpec::Kind;
    if (containsAny(className, {"MaskedLM", "LMHead", "CausalLM", "PreTraining"})) {
        const bool isTied = config.flag("tie_word_embeddings");
        if (containsText(className, "PreTraining")) {
            add("pooler.dense", hidden, PerSequence);
            add("cls.seq_relationship", 2, PerSequence);
        }
        add(encoderNamesOf(config).transform, hidden, PerToken);
        layout.add({.name = encoderNamesOf(config).decoder,
                    .n = layout.shareOfVocabulary(config.size("vocab_size")),
                    .k = hidden,
                    .bias = true,
                    .tensorPatterns = isTied ? Names{"word_embeddings.weight"} : Names{}});
        return isTied;
    }
    if (className.ends_with("SequenceClassification")) {
        add(isBert        ? "pooler.dense"
            : isDistilled ? "pre_classifier"
                          : "classifier.dense",
            hidden, PerSequence);
        add(isBert || isDistilled ? "classifier" : "classifier.out_proj", config.labelCount(),
            PerSequence);
    } else if (containsAny(className, {"TokenClassification", "QuestionAnswering"})) {
        add(className.ends_with("Answering") ? "qa_outputs" : "classifier", config.labelCount(),
            PerToken);
    } else {
        if (!isDistilled)
            add("pooler.dense", hidden, PerSequence);
        if (!className.ends_with("Model"))
            layout.noteUnknownHead(className);
    }
    return false;
}

} // namespace

ModelLayout layOutEncoder(const ModelConfig& config, std::int64_t parallelDevices) {
    ModelLayout layout(parallelDevices);
    layout.defaultTokens = 512;
    const EncoderNames& names = encoderNamesOf(config);
    const std::int64_t hidden = config.size("hidden_size dim");
    const std::int64_t allHeads = config.size("num_attention_heads n_heads");
    const std::int64_t heads = layout.share(allHeads, "attention heads");
    const std::int64_t headSize = hidden / allHeads;
    const std::int64_t channels =
        layout.share(config.size("intermediate_size hidden_dim"), "channels of the MLP");
    const auto add = [&](const char* name, std::int64_t n, std::int64_t k) {
        layout.add({.name = name, .n = n, .k = k, .bias = true});
    };
    const std::int64_t layerCount = config.layerCount();
    for (std::int64_t layer = 0; layer < layerCount; ++layer) {
        layout.enter(fmt::format("layer.{}.", layer));
        for (const char* name : {names.query, names.key, names.value})
            add(name, heads * headSize, hidden);
        addAttentionProducts(layout, names.attention, {heads, heads, headSize, headSize});
        add(names.output, hidden, heads * headSize);
        add(names.expand, channels, hidden);
        add(names.contract, hidden, channels);
    }
    layout.enter("");
    const bool isTied = addEncoderHead(config, layout, hidden);
    const std::int64_t rows = (isTied ? 0 : layout.shareOfVocabulary(config.size("vocab_size"))) +
                              config.sizeOr("max_position_embeddings", 0) +
                              config.sizeOr("type_vocab_size", 0);
    layout.addTable(rows, hidden);
    return layout;
}

} // namespace rafter
