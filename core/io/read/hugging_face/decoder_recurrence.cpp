#include "core/base/text.h"
#include "core/io/read/hugging_face/decoder_block.h"

// The projections around linear attention and Mamba-2.
namespace rafter {
namespace {

// Each head keeps an fp32 matrix of its keys by its values.
void addRecurrentState(const DecoderBlock& block, std::int64_t values, std::int64_t keySize) {
    block.layout.stateBytesPerRequest +=
        4 * static_cast<double>(values) * static_cast<double>(keySize);
}

void addGatedDeltaNet(const DecoderBlock& block) {
    const std::int64_t valueHeads =
        block.layout.share(block.size("linear_num_value_heads"), "linear value heads");
    const std::int64_t keys =
        block.layout.share(block.size("linear_num_key_heads"), "linear key heads") *
        block.size("linear_key_head_dim");
    const std::int64_t values = valueHeads * block.size("linear_value_head_dim");
    if (block.is(Architecture::QwenNext)) {
        block.addLinear("linear_attn.in_proj_qkvz", 2 * keys + 2 * values, block.hidden);
        block.addLinear("linear_attn.in_proj_ba", 2 * valueHeads, block.hidden);
    } else {
        block.addLinear("linear_attn.in_proj_qkv", 2 * keys + values, block.hidden);
        block.addLinear("linear_attn.in_proj_z", values, block.hidden);
        block.addLinear("linear_attn.in_proj_b", valueHeads, block.hidden);
        block.addLinear("linear_attn.in_proj_a", valueHeads, block.hidden);
    }
    block.addLinear("linear_attn.out_proj", block.hidden, values);
    addRecurrentState(block, values, block.size("linear_key_head_dim"));
}

void addLightningAttention(const DecoderBlock& block) {
    const std::int64_t headSize = block.config.sizeOr("head_dim", block.hidden / block.allHeads());
    const std::int64_t channels = block.heads() * headSize;
    block.addLinear("self_attn.qkv_proj", 3 * channels, block.hidden);
    block.addLinear("self_attn.output_gate", channels, block.hidden);
    block.addLinear("self_attn.out_proj", block.hidden, channels);
    addRecurrentState(block, channels, headSize);
}

// Its two gates have a low rank, and their first halves are whole on every device.
void addDeltaAttention(const DecoderBlock& block) {
    const std::int64_t headSize = block.size("linear_attn_config.head_dim linear_head_dim");
    const std::int64_t heads = block.layout.share(
        block.size("linear_attn_config.num_heads linear_num_heads"), "linear heads");
    const std::int64_t channels = heads * headSize;
    for (const char* name : {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"})
        block.addLinear(name, channels, block.hidden);
    block.addLinear("self_attn.forget_gate.f_a_proj", headSize, block.hidden);
    block.addLinear("self_attn.forget_gate.f_b_proj", channels, headSize);
    block.addLinear("self_attn.b_proj", heads, block.hidden);
    block.addLinear("self_attn.g_a_proj", headSize, block.hidden);
    block.addLinear("self_attn.g_b_proj", channels, headSize);
    block.addLinear("self_attn.o_proj", block.hidden, channels);
    addRecurrentState(block, channels, headSize);
}

} // namespace

void addLinearAttention(const DecoderBlock& block) {
    if (block.is(Architecture::MiniMax))
        addLightningAttention(block);
    else if (block.is(Architecture::Glm5Next))
        addDeltaAttention(block);
    else
        addGatedDeltaNet(block);
    addOnce(block.layout.notes, "Linear attention is listed by its projections alone. Its "
                                "recurrence and any convolution are left out.");
}

// One product gives the gate, the input, each group's B and C, and each head's time step.
void addMambaMixer(const DecoderBlock& block) {
    const std::int64_t heads = block.layout.share(block.size("mamba_num_heads"), "Mamba heads");
    const std::int64_t channels = heads * block.size("mamba_head_dim");
    const std::int64_t groups =
        block.layout.shareOfKeyHeads(block.size("mamba_n_groups n_groups"), "Mamba groups");
    const std::int64_t stateSize = block.size("ssm_state_size");
    const bool bias = block.config.flag("use_bias");
    block.addLinear("mixer.in_proj", 2 * channels + 2 * groups * stateSize + heads, block.hidden,
                    bias);
    block.addLinear("mixer.out_proj", block.hidden, channels, bias);
    addRecurrentState(block, channels, stateSize);
    addOnce(block.layout.notes, "Mamba layers are listed by their projections alone. Their "
                                "convolution, scan and state are left out.");
}

} // namespace rafter
