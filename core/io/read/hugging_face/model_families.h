#pragma once

#include <string>
#include <string_view>
#include <vector>

// The architectures that Rafter can lay out, by the `model_type` of a Hugging Face config.
namespace rafter {

enum class Architecture {
    Llama, // grouped-query attention and a gated MLP
    Phi3,  // Llama's block with fused projections
    Mixtral,
    QwenMoe,
    QwenNext, // most layers have linear attention
    Qwen35,
    DeepSeek,   // latent attention
    DeepSeekV4, // attention over compressed keys, and several residual streams
    Glm,        // Llama's attention and Phi3's MLP
    GlmMoe,     // Llama's attention and DeepSeek's experts
    Glm5Next,   // DeepSeek's block with linear attention and several residual streams
    MiniMax,    // Mixtral's block, with linear attention in some layers
    MiniMaxM3,  // an indexer picks the blocks of keys that attention sees
    NemotronH,  // each layer is one of Mamba-2, attention, an MLP and experts
    Gemma4,
    GptOss,
    Llama4,
    Gpt2,
    Bert,
    DistilBert,
    Vit,
    T5,
    Whisper,
};

// Each member that holds sizes is a list of words, such as "head_dim=128 qkv_bias=1".
struct ModelFamily {
    const char* modelTypes; // separated by spaces
    Architecture architecture;
    // `transformers` takes these for the keys that a config leaves out.
    const char* defaults = "";
    // These are the defaults of the main sizes, which only a nested text_config may leave out.
    const char* nestedDefaults = "";
    // These hold whatever the config says, because the model's code never reads them from it.
    // A key that is "null" here has no value.
    const char* fixed = "";
};

const std::vector<ModelFamily>& modelFamilies();
const ModelFamily* findModelFamily(std::string_view modelType);

} // namespace rafter
