#include "core/base/text_search.h"
#include "core/io/read/hugging_face/decoder_block.h"

#include <fmt/format.h>

#include <algorithm>

// A block's MLP, or its router with its routed and shared experts.
namespace rafter {
namespace {

void addGatedMlp(const DecoderBlock& block, const std::string& name, std::int64_t allChannels) {
    using enum Architecture;
    const std::int64_t channels = block.layout.share(allChannels, "channels of " + name);
    const bool bias = block.config.flag("mlp_bias");
    if (block.is(Phi3) || block.is(Glm) || block.is(MiniMaxM3)) {
        block.addLinear(name + ".gate_up_proj", 2 * channels, block.hidden);
    } else {
        block.addLinear(name + ".gate_proj", channels, block.hidden, bias);
        block.addLinear(name + ".up_proj", channels, block.hidden, bias);
    }
    block.addLinear(name + ".down_proj", block.hidden, channels, bias);
}

// Adds the router, and returns what the products of its experts have in common.
LayerSpec addRouter(const DecoderBlock& block, const std::string& name) {
    const std::int64_t experts = block.size("num_experts num_local_experts n_routed_experts");
    const std::int64_t visited = block.size("num_experts_per_tok top_k_experts experts_per_token");
    if (visited > experts)
        throw InputError(fmt::format("A token cannot visit {} of {} experts.", visited, experts));
    const bool bias = block.is(Architecture::GptOss);
    block.layout.add({.name = name,
                      .n = experts,
                      .k = block.hidden,
                      .bias = bias,
                      .tensorPatterns = {name + ".weight", "block_sparse_moe.gate.weight"}});
    return {.bias = bias,
            .groups = experts,
            .rowsPerToken = visited,
            .weightsTransposed = bias || block.is(Architecture::Llama4) ||
                                 block.config.modelType() == "qwen3_vl_moe_text"};
}

// Checkpoints hold the experts in one tensor, or in one each under `tensorsOfOne`.
void addExpertProduct(const DecoderBlock& block, LayerSpec experts, const std::string& name,
                      std::int64_t n, std::int64_t k, const Names& tensorsOfOne) {
    experts.name = name;
    experts.n = n;
    experts.k = k;
    experts.tensorPatterns = {name};
    for (const std::string& tensor : tensorsOfOne)
        experts.tensorPatterns.push_back(tensor + ".weight");
    block.layout.add(std::move(experts));
}

void addGatedExperts(const DecoderBlock& block, const std::string& router, const std::string& name,
                     std::int64_t allChannels) {
    const std::int64_t channels = block.layout.share(allChannels, "channels of an expert");
    const LayerSpec experts = addRouter(block, router);
    const std::string mixtralName = "block_sparse_moe.experts.*.";
    addExpertProduct(
        block, experts, name + ".gate_up_proj", 2 * channels, block.hidden,
        {name + ".*.gate_proj", name + ".*.up_proj", mixtralName + "w1", mixtralName + "w3"});
    addExpertProduct(block, experts, name + ".down_proj", block.hidden, channels,
                     {name + ".*.down_proj", mixtralName + "w2"});
}

bool isDenseType(const DecoderBlock& block, const std::string& type) {
    if (!isListed(type, "dense 0 sparse 1 moe hash_moe"))
        failOnLayerType(block, type);
    return isListed(type, "dense 0");
}

void addQwenFeedForward(const DecoderBlock& block) {
    const ModelConfig& config = block.config;
    const std::int64_t step = std::max<std::int64_t>(config.sizeOr("decoder_sparse_step", 1), 1);
    if (config.modelType() == "qwen3_5_text" || !block.endsPeriod(step) ||
        config.listsLayer("mlp_only_layers", block.index).value_or(false))
        return addGatedMlp(block, "mlp", block.size("intermediate_size"));
    addGatedExperts(block, "mlp.gate", "mlp.experts", block.size("moe_intermediate_size"));
    const std::int64_t shared = config.sizeOr("shared_expert_intermediate_size", 0);
    if (shared > 0 && !config.modelType().starts_with("qwen3_moe")) {
        addGatedMlp(block, "mlp.shared_expert", shared);
        block.addLinear("mlp.shared_expert_gate", 1, block.hidden);
    }
}

void addDeepSeekFeedForward(const DecoderBlock& block) {
    const ModelConfig& config = block.config;
    const std::string listed = block.entry("mlp_layer_types");
    if (config.sizeOr("moe_layer_freq", 1) != 1)
        throw InputError("moe_layer_freq must be 1: no other pattern of expert layers is known.");
    if (listed.empty() ? block.index < config.sizeOr("first_k_dense_replace", 0)
                       : isDenseType(block, listed))
        return addGatedMlp(block, "mlp", block.size("intermediate_size"));
    const std::int64_t channels =
        block.size(block.is(Architecture::DeepSeekV4) ? "moe_intermediate_size intermediate_size"
                                                      : "moe_intermediate_size");
    addGatedExperts(block, "mlp.gate", "mlp.experts", channels);
    if (const std::int64_t shared = config.sizeOr("n_shared_experts", 0); shared > 0)
        addGatedMlp(block, "mlp.shared_experts", shared * channels);
}

void addMiniMaxM3FeedForward(const DecoderBlock& block) {
    if (const std::string listed = block.entry("mlp_layer_types moe_layer_freq");
        !listed.empty() && isDenseType(block, listed))
        return addGatedMlp(block, "mlp", block.size("dense_intermediate_size"));
    addGatedExperts(block, "mlp.gate", "mlp.experts", block.size("intermediate_size"));
    addGatedMlp(block, "mlp.shared_experts", block.size("shared_intermediate_size"));
}

void addGemma4FeedForward(const DecoderBlock& block) {
    const ModelConfig& config = block.config;
    const bool isWide = config.flag("use_double_wide_mlp") && block.reusesKeys();
    addGatedMlp(block, "mlp", (isWide ? 2 : 1) * block.size("intermediate_size"));
    if (config.flag("enable_moe_block"))
        addGatedExperts(block, "router.proj", "experts",
                        block.size("moe_intermediate_size expert_intermediate_size"));
    if (const std::int64_t perLayer = config.sizeOr("hidden_size_per_layer_input", 0);
        perLayer > 0) {
        block.addLinear("per_layer_input_gate", perLayer, block.hidden);
        block.addLinear("per_layer_projection", block.hidden, perLayer);
    }
}

void addLlama4FeedForward(const DecoderBlock& block) {
    const std::int64_t step =
        std::max<std::int64_t>(block.config.sizeOr("interleave_moe_layer_step", 1), 1);
    if (!block.config.listsLayer("moe_layers", block.index).value_or(block.endsPeriod(step)))
        return addGatedMlp(block, "feed_forward", block.size("intermediate_size_mlp"));
    const std::int64_t channels = block.size("intermediate_size");
    addGatedExperts(block, "feed_forward.router", "feed_forward.experts", channels);
    addGatedMlp(block, "feed_forward.shared_expert", channels);
}

} // namespace

void addFeedForward(const DecoderBlock& block) {
    using enum Architecture;
    switch (block.config.architecture()) {
    case Mixtral:
    case MiniMax:
    case GptOss:
        if (block.config.sizeOr("shared_intermediate_size", 0) > 0)
            throw InputError(fmt::format("shared_intermediate_size must be 0, because no shared "
                                         "expert is known for {}.",
                                         block.config.modelType()));
        return addGatedExperts(block, block.is(GptOss) ? "mlp.router" : "mlp.gate", "mlp.experts",
                               block.size("intermediate_size"));
    case QwenMoe:
    case QwenNext:
    case Qwen35:
        return addQwenFeedForward(block);
    case DeepSeek:
    case DeepSeekV4:
    case GlmMoe:
    case Glm5Next:
        return addDeepSeekFeedForward(block);
    case MiniMaxM3:
        return addMiniMaxM3FeedForward(block);
    case Gemma4:
        return addGemma4FeedForward(block);
    case Llama4:
        return addLlama4FeedForward(block);
    default:
        return addGatedMlp(block, "mlp", block.size("intermediate_size"));
    }
}

void addUngatedMlp(const DecoderBlock& block, const std::string& name, std::int64_t allChannels) {
    const std::int64_t channels = block.layout.share(allChannels, "channels of " + name);
    const bool bias = block.config.flag("mlp_bias");
    block.addLinear(name + ".up_proj", channels, block.hidden, bias);
    block.addLinear(name + ".down_proj", block.hidden, channels, bias);
}

// Nemotron's routed experts may work in a narrower space, whose projections every device has whole.
void addUngatedExperts(const DecoderBlock& block) {
    const std::int64_t latent = block.config.sizeOr("moe_latent_size", 0);
    const std::int64_t width = latent > 0 ? latent : block.hidden;
    const std::int64_t channels =
        block.layout.share(block.size("moe_intermediate_size"), "channels of an expert");
    const bool bias = block.config.flag("mlp_bias");
    const LayerSpec experts = addRouter(block, "mixer.gate");
    if (latent > 0)
        block.addLinear("mixer.fc1_latent_proj", latent, block.hidden, bias);
    addExpertProduct(block, experts, "mixer.experts.up_proj", channels, width,
                     {"mixer.experts.*.up_proj"});
    addExpertProduct(block, experts, "mixer.experts.down_proj", width, channels,
                     {"mixer.experts.*.down_proj"});
    if (latent > 0)
        block.addLinear("mixer.fc2_latent_proj", block.hidden, latent, bias);
    addUngatedMlp(block, "mixer.shared_experts", block.size("moe_shared_expert_intermediate_size"));
}

} // namespace rafter
