#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/hugging_face/decoder_block.h"

#include <fmt/format.h>

#include <algorithm>

// DeepSeek's kinds of attention, which cache a compressed form of the keys and values. Their
// down-projections and indexers are whole on every device.
namespace rafter {
namespace {

// GLM's layers may reuse the choice of keys that an earlier layer's indexer made.
bool hasOwnIndexer(const DecoderBlock& block) {
    const std::string listed = block.entry("indexer_types index_topk_pattern");
    if (!listed.empty() && !isListed(listed, "full f shared s"))
        failOnLayerType(block, listed);
    if (!listed.empty())
        return listed.starts_with('f');
    const std::int64_t period =
        std::max<std::int64_t>(block.config.sizeOr("index_topk_freq", 1), 1);
    const std::int64_t offset = block.config.sizeOr("index_skip_topk_offset", 2);
    return std::max<std::int64_t>(block.index + 1 - offset, 0) % period == 0;
}

// Returns the values that the indexer caches for each token.
std::int64_t addLatentIndexer(const DecoderBlock& block) {
    const std::int64_t keySize = block.size("index_head_dim");
    block.addLinear("self_attn.indexer.wq_b", block.size("index_n_heads") * keySize,
                    block.size("q_lora_rank"));
    block.addLinear("self_attn.indexer.wk", keySize, block.hidden);
    block.addLinear("self_attn.indexer.weights_proj", block.size("index_n_heads"), block.hidden);
    addOnce(block.layout.notes, indexerScoresNote);
    if (!block.is(Architecture::Glm5Next))
        return keySize;
    block.addBareMatrix("self_attn.indexer.index_kpool_compress_gate", keySize, block.hidden);
    return keySize / block.size("index_kpool");
}

std::string compressedTypeOf(const DecoderBlock& block) {
    const std::string listed = block.entry("layer_types compress_ratios");
    if (listed.empty())
        return block.index > 2 && block.endsPeriod(2) ? "compressed_sparse_attention"
                                                      : "heavily_compressed_attention";
    return listed == "0"     ? "sliding_attention"
           : listed == "4"   ? "compressed_sparse_attention"
           : listed == "128" ? "heavily_compressed_attention"
                             : listed;
}

// A sparse layer's summaries overlap, so each token feeds two of them.
void addCompressor(const DecoderBlock& block, const std::string& type, AttendedKeys& keys) {
    const bool isSparse = type == "compressed_sparse_attention";
    const auto addSummaries = [&](const std::string& name, std::int64_t values) {
        block.addLinear(name + ".kv_proj", (isSparse ? 2 : 1) * values, block.hidden);
        block.addLinear(name + ".gate_proj", (isSparse ? 2 : 1) * values, block.hidden);
        keys.cachedPerSummary += values;
    };
    const std::string rateKeys =
        fmt::format("compress_rate_{} compress_rates.{}", isSparse ? "csa" : "hca", type);
    keys.tokensPerSummary = block.config.sizeOr(rateKeys, isSparse ? 4 : 128);
    if (keys.tokensPerSummary < 1)
        throw InputError(fmt::format("The compression rate of {} must be at least 1.", type));
    addSummaries("self_attn.compressor", block.size("head_dim"));
    if (!isSparse)
        return;
    const std::string indexer = "self_attn.compressor.indexer";
    addSummaries(indexer, block.size("index_head_dim"));
    block.addLinear(indexer + ".q_b_proj",
                    block.size("index_n_heads") * block.size("index_head_dim"),
                    block.size("q_lora_rank"));
    block.addLinear(indexer + ".scorer.weights_proj", block.size("index_n_heads"), block.hidden);
    keys.mostSummaries = block.size("index_topk");
    addOnce(block.layout.notes, indexerScoresNote);
}

} // namespace

void addLatentAttention(const DecoderBlock& block) {
    const ModelConfig& config = block.config;
    const std::int64_t heads = block.heads();
    const std::int64_t queryRank = config.sizeOr("q_lora_rank", 0);
    const std::int64_t rank = block.size("kv_lora_rank");
    const std::int64_t plain = block.size("qk_nope_head_dim");
    const std::int64_t rotary = block.is(Architecture::Glm5Next)
                                    ? config.sizeOr("qk_rope_head_dim", 0)
                                    : block.size("qk_rope_head_dim");
    const std::int64_t value = block.size("v_head_dim");
    const bool bias = config.flag("attention_bias");
    if (queryRank > 0)
        block.addLinear("self_attn.q_a_proj", queryRank, block.hidden, bias);
    block.addLinear(queryRank > 0 ? "self_attn.q_b_proj" : "self_attn.q_proj",
                    heads * (plain + rotary), queryRank > 0 ? queryRank : block.hidden);
    block.addLinear("self_attn.kv_a_proj_with_mqa", rank + rotary, block.hidden, bias);
    block.addLinear("self_attn.kv_b_proj", heads * (plain + value), rank);
    AttendedKeys keys{.cachedPerToken = rank + rotary, .cachesBeyondWindow = true};
    if (block.is(Architecture::Glm5Next) ||
        isListed(config.modelType(), "deepseek_v32 glm_moe_dsa")) {
        keys.window = block.size("index_topk");
        keys.cachedPerToken += hasOwnIndexer(block) ? addLatentIndexer(block) : 0;
    }
    addAttentionProducts(block.layout, "self_attn", {heads, heads, plain + rotary, value}, keys);
    block.addLinear("self_attn.o_proj", block.hidden, heads * value, bias);
}

// All heads share one vector for each token, which is both its key and its value.
void addCompressedAttention(const DecoderBlock& block) {
    const std::string type = compressedTypeOf(block);
    if (!isListed(type,
                  "sliding_attention compressed_sparse_attention heavily_compressed_attention"))
        failOnLayerType(block, type);
    const std::int64_t headSize = block.size("head_dim");
    const std::int64_t channels = block.heads() * headSize;
    block.addLinear("self_attn.q_a_proj", block.size("q_lora_rank"), block.hidden);
    block.addLinear("self_attn.q_b_proj", channels, block.size("q_lora_rank"));
    block.addLinear("self_attn.kv_proj", headSize, block.hidden);
    AttendedKeys keys{.window = block.size("sliding_window"), .cachedPerToken = headSize};
    if (type != "sliding_attention")
        addCompressor(block, type, keys);
    addAttentionProducts(block.layout, "self_attn", {block.heads(), 1, headSize, headSize}, keys);
    const std::int64_t groups = block.layout.share(block.size("o_groups"), "groups of o_a_proj");
    if (channels % groups != 0)
        throw InputError(fmt::format("o_groups={} does not divide attention's {} channels.",
                                     block.size("o_groups"), block.allHeads() * headSize));
    block.layout.add({.name = "self_attn.o_a_proj",
                      .n = block.size("o_lora_rank"),
                      .k = channels / groups,
                      .slices = groups});
    block.addLinear("self_attn.o_b_proj", block.hidden, groups * block.size("o_lora_rank"));
}

} // namespace rafter
