#include "core/io/read/hugging_face/model_families.h"

#include "core/base/text_search.h"

#include <algorithm>

namespace rafter {

const std::vector<ModelFamily>& modelFamilies() {
    using enum Architecture;
    constexpr const char* glmSizes =
        "hidden_size=4096 intermediate_size=13696 num_hidden_layers=40 "
        "num_attention_heads=32 vocab_size=151552";
    constexpr const char* vitImage = "image_size=224 patch_size=16 num_channels=3";
    static const std::vector<ModelFamily> families = {
        {"llama", Llama, "",
         "hidden_size=4096 intermediate_size=11008 num_hidden_layers=32 num_attention_heads=32 "
         "vocab_size=32000"},
        {"mistral ministral", Llama, "num_key_value_heads=8 sliding_window=4096",
         "hidden_size=4096 intermediate_size=14336 num_hidden_layers=32 num_attention_heads=32 "
         "vocab_size=32000"},
        {"ministral3", Llama, "num_key_value_heads=8 head_dim=128"},
        {"olmo olmo2 granite", Llama},
        {"qwen2 qwen2_vl qwen2_vl_text qwen2_5_vl qwen2_5_vl_text", Llama,
         "qkv_bias=1 use_sliding_window=0",
         "hidden_size=4096 intermediate_size=22016 num_hidden_layers=32 num_attention_heads=32 "
         "vocab_size=151936"},
        {"qwen3 qwen3_vl_text", Llama, "head_dim=128 use_sliding_window=0"},
        {"gemma", Llama, "head_dim=256 num_key_value_heads=16 tie_word_embeddings=1",
         "hidden_size=3072 intermediate_size=24576 num_hidden_layers=28 num_attention_heads=16 "
         "vocab_size=256000"},
        {"gemma2", Llama,
         "head_dim=256 num_key_value_heads=4 tie_word_embeddings=1 sliding_window=4096 "
         "sliding_window_pattern=2",
         "hidden_size=2304 intermediate_size=9216 num_hidden_layers=26 num_attention_heads=8 "
         "vocab_size=256000"},
        {"gemma3_text", Llama,
         "head_dim=256 num_key_value_heads=4 tie_word_embeddings=1 sliding_window=4096 "
         "sliding_window_pattern=6",
         "hidden_size=2304 intermediate_size=9216 num_hidden_layers=26 num_attention_heads=8 "
         "vocab_size=262208"},
        {"gemma4_text", Gemma4,
         "head_dim=256 global_head_dim=512 num_key_value_heads=4 tie_word_embeddings=1 "
         "sliding_window=512 "
         "sliding_window_pattern=6 hidden_size_per_layer_input=256 "
         "vocab_size_per_layer_input=262144"},
        {"phi3", Phi3},
        {"mixtral", Mixtral, "num_key_value_heads=8 num_local_experts=8 num_experts_per_tok=2"},
        {"minimax_m2", Mixtral,
         "head_dim=128 num_key_value_heads=8 num_local_experts=256 num_experts_per_tok=8"},
        {"minimax minimax_text_01 minimax_m1", MiniMax,
         "num_key_value_heads=8 num_local_experts=8 num_experts_per_tok=2"},
        {"minimax_m3 minimax_m3_vl_text", MiniMaxM3,
         "head_dim=128 num_key_value_heads=4 num_local_experts=128 num_experts_per_tok=4 "
         "dense_intermediate_size=12288 shared_intermediate_size=3072 index_n_heads=4 "
         "index_head_dim=128 index_block_size=128 index_topk_blocks=16",
         "hidden_size=6144 intermediate_size=3072 num_hidden_layers=60 num_attention_heads=64 "
         "vocab_size=200064"},
        {"qwen2_moe", QwenMoe,
         "qkv_bias=1 use_sliding_window=0 num_key_value_heads=16 "
         "shared_expert_intermediate_size=5632"},
        {"qwen3_moe qwen3_vl_moe_text", QwenMoe, "use_sliding_window=0 num_key_value_heads=4"},
        {"qwen3_next", QwenNext,
         "head_dim=256 num_key_value_heads=2 full_attention_interval=4 "
         "shared_expert_intermediate_size=512"},
        {"qwen3_5_text", Qwen35, "head_dim=256 num_key_value_heads=4 full_attention_interval=4"},
        {"qwen3_5_moe_text", Qwen35,
         "head_dim=256 num_key_value_heads=2 full_attention_interval=4 "
         "shared_expert_intermediate_size=512 num_experts=256"},
        {"deepseek_v2", DeepSeek, "q_lora_rank=1536 n_shared_experts=2"},
        {"deepseek_v3 deepseek_v32 kimi_k2", DeepSeek,
         "q_lora_rank=1536 n_shared_experts=1 first_k_dense_replace=3"},
        {"deepseek_v4 deepseek_ref", DeepSeekV4,
         "head_dim=512 q_lora_rank=1024 o_groups=8 o_lora_rank=1024 sliding_window=128 hc_mult=4 "
         "index_n_heads=64 index_head_dim=128 index_topk=512 n_routed_experts=256 "
         "num_experts_per_tok=6 moe_intermediate_size=2048",
         "", "n_shared_experts=1 first_k_dense_replace=0"},
        {"glm glm4", Glm, "head_dim=128 num_key_value_heads=2 attention_bias=1", glmSizes},
        {"glm4v glm4v_text", Glm, "num_key_value_heads=2", glmSizes,
         "attention_bias=1 head_dim=null"},
        {"glm_image_text", Glm, "num_key_value_heads=2 attention_bias=1 vision_vocab_size=16512"},
        {"glm_ocr_text", Glm, "num_key_value_heads=8", "", "attention_bias=0"},
        {"glm4_moe", GlmMoe,
         "num_key_value_heads=8 n_routed_experts=128 num_experts_per_tok=8 "
         "moe_intermediate_size=1408 n_shared_experts=1 first_k_dense_replace=1"},
        {"glm4v_moe glm4v_moe_text", GlmMoe,
         "attention_bias=1 num_key_value_heads=8 n_routed_experts=128 num_experts_per_tok=8 "
         "moe_intermediate_size=1408 n_shared_experts=1 first_k_dense_replace=1"},
        {"glm4_moe_lite", DeepSeek,
         "q_lora_rank=768 kv_lora_rank=512 qk_nope_head_dim=192 qk_rope_head_dim=64 v_head_dim=256 "
         "n_routed_experts=64 num_experts_per_tok=4 moe_intermediate_size=1536 n_shared_experts=1",
         "", "first_k_dense_replace=1"},
        {"glm_moe_dsa", DeepSeek,
         "q_lora_rank=2048 kv_lora_rank=512 qk_nope_head_dim=192 qk_rope_head_dim=64 "
         "v_head_dim=256 index_n_heads=32 index_head_dim=128 index_topk=2048 n_routed_experts=256 "
         "num_experts_per_tok=8 moe_intermediate_size=2048 n_shared_experts=1 "
         "first_k_dense_replace=3",
         "", "mlp_bias=0"},
        {"glm5_next glm5_next_text", Glm5Next,
         "q_lora_rank=1536 kv_lora_rank=512 qk_nope_head_dim=256 v_head_dim=256 index_n_heads=32 "
         "index_head_dim=128 index_topk=2048 index_kpool=16 linear_num_heads=64 "
         "linear_head_dim=128 hc_mult=4 n_routed_experts=288 num_experts_per_tok=8 "
         "moe_intermediate_size=2048 n_shared_experts=1",
         "", "first_k_dense_replace=3 full_attention_interval=4"},
        {"nemotron_h", NemotronH,
         "head_dim=128 num_key_value_heads=8 mamba_num_heads=128 mamba_head_dim=64 n_groups=8 "
         "ssm_state_size=128 n_routed_experts=8 num_experts_per_tok=2 moe_intermediate_size=7688 "
         "moe_shared_expert_intermediate_size=7688",
         "", "attention_bias=0"},
        {"gpt_oss", GptOss,
         "head_dim=64 num_key_value_heads=8 attention_bias=1 sliding_window=128 "
         "sliding_window_pattern=2"},
        {"llama4_text", Llama4, "head_dim=128 num_key_value_heads=8 attention_chunk_size=8192"},
        {"gpt2", Gpt2, "tie_word_embeddings=1 n_positions=1024"},
        {"bert roberta xlm-roberta camembert", Bert,
         "tie_word_embeddings=1 max_position_embeddings=512 type_vocab_size=2"},
        {"distilbert", DistilBert, "tie_word_embeddings=1 max_position_embeddings=512"},
        {"vit", Vit, vitImage, "", "class_tokens=1 has_pooler=1"},
        {"deit", Vit, vitImage, "", "class_tokens=2 has_pooler=1"},
        {"vit_msn", Vit, vitImage, "", "class_tokens=1"},
        {"ijepa", Vit, vitImage, "", "class_tokens=0"},
        {"beit", Vit,
         "image_size=224 patch_size=16 num_channels=3 use_absolute_position_embeddings=0", "",
         "class_tokens=1 qkv_bias=1 key_bias=0"},
        {"dinov2", Vit, "image_size=224 patch_size=14 num_channels=3", "",
         "class_tokens=1 num_register_tokens=0"},
        {"dinov2_with_registers", Vit,
         "image_size=224 patch_size=16 num_channels=3 num_register_tokens=4", "", "class_tokens=1"},
        {"dinov3_vit", Vit, "image_size=224 patch_size=16 num_channels=3 key_bias=0", "",
         "class_tokens=1 use_absolute_position_embeddings=0 head_dim=null"},
        {"t5", T5, "d_kv=64 relative_attention_num_buckets=32 tie_word_embeddings=1",
         "d_model=512 d_ff=2048 num_layers=6 num_heads=8 vocab_size=32128"},
        {"mt5 umt5", T5,
         "d_kv=64 relative_attention_num_buckets=32 tie_word_embeddings=1 "
         "feed_forward_proj=gated-gelu"},
        {"whisper", Whisper,
         "num_mel_bins=80 max_source_positions=1500 max_target_positions=448 "
         "classifier_proj_size=256 tie_word_embeddings=1"},
    };
    return families;
}

const ModelFamily* findModelFamily(std::string_view modelType) {
    const auto found = std::ranges::find_if(modelFamilies(), [&](const ModelFamily& family) {
        return isListed(modelType, family.modelTypes);
    });
    return found == modelFamilies().end() ? nullptr : &*found;
}

} // namespace rafter
