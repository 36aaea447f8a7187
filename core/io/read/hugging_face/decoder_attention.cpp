#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/hugging_face/decoder_block.h"

#include <fmt/format.h>

// Which attention a block has, and the kinds that cache whole keys and values.
namespace rafter {
namespace {

std::string attentionTypeOf(const DecoderBlock& block) {
    const ModelConfig& config = block.config;
    if (block.is(Architecture::Gemma4) && block.index + 1 == block.layerCount)
        return "full_attention";
    if (const std::string listed = block.entry("layer_types"); !listed.empty())
        return isListed(listed, "deepseek_sparse_attention minimax_m3_sparse") ? "indexed_attention"
                                                                               : listed;
    switch (config.architecture()) {
    case Architecture::QwenNext:
    case Architecture::Qwen35:
    case Architecture::Glm5Next:
        return block.endsPeriod(block.size("full_attention_interval")) ? "full_attention"
                                                                       : "linear_attention";
    case Architecture::Llama4:
        return block.endsPeriod(config.sizeOr("no_rope_layer_interval", 4)) ? "full_attention"
                                                                            : "chunked_attention";
    case Architecture::MiniMax: {
        const std::string listed = block.entry("attn_type_list");
        return (listed.empty() ? block.endsPeriod(2) : listed == "0") ? "linear_attention"
                                                                      : "full_attention";
    }
    case Architecture::MiniMaxM3:
        return isOneOf(block.entry("sparse_attention_config.sparse_attention_freq"), {"", "0"})
                   ? "full_attention"
                   : "indexed_attention";
    default:
        const bool slides = config.flag("use_sliding_window", true) &&
                            config.sizeOr("sliding_window", 0) > 0 &&
                            block.index >= config.sizeOr("max_window_layers", 0) &&
                            !block.endsPeriod(config.sizeOr("sliding_window_pattern", 0));
        return slides ? "sliding_attention" : "full_attention";
    }
}

// MiniMax-M3's indexer is whole on every device, and picks blocks of keys for each query.
void addBlockSparseAttention(const DecoderBlock& block) {
    const auto sizeOf = [&](const std::string& olderKey, const std::string& key) {
        const std::int64_t older = block.config.sizeOr("sparse_attention_config." + olderKey, 0);
        return older > 0 ? older : block.size(key);
    };
    const std::int64_t keySize = sizeOf("sparse_index_dim", "index_head_dim");
    addGroupedQueryAttention(block, "self_attn",
                             {.window = sizeOf("sparse_topk_blocks", "index_topk_blocks") *
                                        sizeOf("sparse_block_size", "index_block_size"),
                              .cachedPerToken = keySize,
                              .cachesBeyondWindow = true});
    block.addLinear("self_attn.indexer.q_proj",
                    sizeOf("sparse_num_index_heads", "index_n_heads") * keySize, block.hidden);
    block.addLinear("self_attn.indexer.k_proj", keySize, block.hidden);
    addOnce(block.layout.notes, indexerScoresNote);
}

} // namespace

void failOnLayerType(const DecoderBlock& block, const std::string& type) {
    throw InputError(fmt::format("Layer {} has the type '{}', an unknown kind of layer for {}.",
                                 block.index, elided(type, 40), block.config.modelType()));
}

void addDecoderAttention(const DecoderBlock& block) {
    using enum Architecture;
    if (block.is(DeepSeekV4))
        return addCompressedAttention(block);
    const std::string type = attentionTypeOf(block);
    if (type == "linear_attention" &&
        (block.is(QwenNext) || block.is(Qwen35) || block.is(MiniMax) || block.is(Glm5Next)))
        return addLinearAttention(block);
    if (block.is(DeepSeek) ||
        (block.is(Glm5Next) && isListed(type, "full_attention indexed_attention")))
        return addLatentAttention(block);
    if (type == "indexed_attention" && block.is(MiniMaxM3))
        return addBlockSparseAttention(block);
    if (!isListed(type, "full_attention sliding_attention chunked_attention"))
        failOnLayerType(block, type);
    const bool slides = type == "sliding_attention" || block.is(MiniMax);
    addGroupedQueryAttention(block, "self_attn",
                             {.window = slides ? block.config.sizeOr("sliding_window", 0)
                                        : type == "chunked_attention"
                                            ? block.config.sizeOr("attention_chunk_size", 0)
                                            : 0});
}

void addGroupedQueryAttention(const DecoderBlock& block, const std::string& name,
                              const AttendedKeys& keys) {
    using enum Architecture;
    const ModelConfig& config = block.config;
    std::int64_t headSize = config.sizeOr("head_dim", block.hidden / block.allHeads());
    std::int64_t allKeyHeads = config.sizeOr("num_key_value_heads", block.allHeads());
    const bool isGlobal = block.is(Gemma4) && attentionTypeOf(block) == "full_attention";
    const bool keysAreValues = isGlobal && config.flag("attention_k_eq_v");
    if (isGlobal && config.layerSizeOr(block.index, "head_dim", 0) == 0)
        headSize = config.sizeOr("global_head_dim", headSize);
    if (keysAreValues)
        allKeyHeads = config.sizeOr("num_global_key_value_heads", allKeyHeads);
    headSize = config.layerSizeOr(block.index, "head_dim", headSize);
    const std::int64_t queries = block.heads() * headSize;
    const std::int64_t keyHeads = block.layout.shareOfKeyHeads(
        config.layerSizeOr(block.index, "num_key_value_heads", allKeyHeads));
    const bool bias = config.flag("attention_bias");
    const bool inputBias = bias || config.flag("qkv_bias");
    const bool isGated = block.is(QwenNext) || block.is(Qwen35);
    if (block.is(Phi3)) {
        block.addLinear(name + ".qkv_proj", queries + 2 * keyHeads * headSize, block.hidden);
    } else {
        block.addLinear(name + ".q_proj", (isGated ? 2 : 1) * queries, block.hidden, inputBias);
        if (!block.reusesKeys())
            block.addLinear(name + ".k_proj", keyHeads * headSize, block.hidden, inputBias);
        if (!block.reusesKeys() && !keysAreValues)
            block.addLinear(name + ".v_proj", keyHeads * headSize, block.hidden, inputBias);
    }
    AttendedKeys cached = keys;
    cached.cachedPerToken += block.reusesKeys() ? 0 : 2 * keyHeads * headSize;
    addAttentionProducts(block.layout, name, {block.heads(), keyHeads, headSize, headSize}, cached);
    block.addLinear(name + ".o_proj", block.hidden, queries,
                    bias && !block.is(Glm) && !block.is(GlmMoe));
}

} // namespace rafter
