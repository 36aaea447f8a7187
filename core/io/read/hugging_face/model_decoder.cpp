#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/hugging_face/decoder_block.h"

#include <fmt/format.h>

// A decoder-only model: its blocks, its embeddings and the head that its class adds.
namespace rafter {
namespace {

void addGpt2Block(const DecoderBlock& block) {
    const std::int64_t heads = block.heads();
    const std::int64_t headSize = block.hidden / block.allHeads();
    const std::int64_t channels =
        block.layout.share(block.config.sizeOr("n_inner", 4 * block.hidden), "channels of mlp");
    block.addLinear("attn.c_attn", 3 * heads * headSize, block.hidden, true);
    addAttentionProducts(block.layout, "attn", {heads, heads, headSize, headSize},
                         {.cachedPerToken = 2 * heads * headSize});
    block.addLinear("attn.c_proj", block.hidden, heads * headSize, true);
    block.addLinear("mlp.c_fc", channels, block.hidden, true);
    block.addLinear("mlp.c_proj", block.hidden, channels, true);
}

// Each kind of layer has a name, an older name and a letter.
void addNemotronBlock(const DecoderBlock& block) {
    const std::string type = block.entry("layers_block_type layer_types hybrid_override_pattern");
    if (isListed(type, "linear_attention mamba m"))
        addMambaMixer(block);
    else if (isListed(type, "full_attention attention *"))
        addGroupedQueryAttention(block, "mixer");
    else if (isListed(type, "moe e"))
        addUngatedExperts(block);
    else if (isListed(type, "mlp -"))
        addUngatedMlp(block, "mixer", block.size("intermediate_size"));
    else
        failOnLayerType(block, type);
}

// From all residual streams, a hyper-connection computes the weights with which a sublayer reads
// each, writes each, and mixes each pair.
void addHyperConnection(const DecoderBlock& block, const std::string& name) {
    if (!block.is(Architecture::DeepSeekV4) && !block.is(Architecture::Glm5Next))
        return;
    const std::int64_t streams = block.size("hc_mult");
    block.addBareMatrix(name, (2 + streams) * streams, streams * block.hidden);
}

void addDecoderBlock(const DecoderBlock& block) {
    if (block.is(Architecture::Gpt2))
        return addGpt2Block(block);
    if (block.is(Architecture::NemotronH))
        return addNemotronBlock(block);
    addHyperConnection(block, "attn_hc.fn");
    addDecoderAttention(block);
    addHyperConnection(block, "ffn_hc.fn");
    addFeedForward(block);
}

void addPartsOutsideBlocks(const DecoderBlock& model) {
    ModelLayout& layout = model.layout;
    if (model.is(Architecture::Gpt2))
        layout.addTable(model.size("n_positions"), model.hidden);
    if (const std::int64_t perLayer =
            model.layerCount * model.config.sizeOr("hidden_size_per_layer_input", 0);
        perLayer > 0) {
        model.addLinear("per_layer_model_projection", perLayer, model.hidden);
        layout.addTable(layout.shareOfVocabulary(model.size("vocab_size_per_layer_input")),
                        perLayer);
    }
    if (model.is(Architecture::DeepSeekV4))
        model.addBareMatrix("hc_head.hc_fn", model.size("hc_mult"),
                            model.size("hc_mult") * model.hidden);
}

void addDecoderHead(const DecoderBlock& model) {
    const ModelConfig& config = model.config;
    ModelLayout& layout = model.layout;
    const std::string& className = config.className();
    const bool generates =
        className.empty() || containsAny(className, {"CausalLM", "LMHead", "Generation",
                                                     "TextToText", "Chat", "NemotronH_"});
    const bool isTied = generates && config.flag("tie_word_embeddings");
    const std::int64_t vocabulary = layout.shareOfVocabulary(model.size("vocab_size"));
    layout.addTable(isTied ? 0 : vocabulary, model.hidden);
    if (className.ends_with("Classification"))
        model.addLinear("score", config.labelCount(), model.hidden);
    else if (className.ends_with("QuestionAnswering"))
        layout.add({.name = "qa_outputs", .n = 2, .k = model.hidden, .bias = true});
    else if (!generates && className.ends_with("Model") && !containsAny(className, {"Head", "For"}))
        layout.notes.push_back(elided(className, 60) + " has no output head, so none is listed.");
    else if (!generates)
        layout.notes.push_back(fmt::format("The class '{}' is not known. The layers are "
                                           "those of a plain {}, without any head.",
                                           elided(className, 60), config.modelType()));
    else
        layout.add(
            {.name = "lm_head",
             .n = config.modelType() == "glm_image_text"
                      ? layout.shareOfVocabulary(model.size("vision_vocab_size"))
                      : vocabulary,
             .k = model.hidden,
             .tensorPatterns = isTied ? Names{"embed_tokens.weight", "wte.weight"} : Names{}});
}

} // namespace

ModelLayout layOutDecoder(const ModelConfig& config, std::int64_t parallelDevices) {
    ModelLayout layout(parallelDevices);
    DecoderBlock block{config, layout, config.size("hidden_size n_embd"), config.layerCount()};
    for (; block.index < block.layerCount; ++block.index) {
        layout.enter(
            fmt::format("{}.{}.", block.is(Architecture::Gpt2) ? "h" : "layers", block.index));
        addDecoderBlock(block);
    }
    layout.enter("");
    addPartsOutsideBlocks(block);
    addDecoderHead(block);
    return layout;
}

} // namespace rafter
