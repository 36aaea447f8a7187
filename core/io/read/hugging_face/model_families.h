#pragma once

#include <string>
#include <string_view>
#include <vector>

// The architectures that Rafter can lay out, by the `model_type` of a Hugging Face config.
namespace rafter {

enum class Architecture {
    Llama, // grouped-query attention and a gated MLP
    Phi3,  // the same, with fused projections
    Mixtral,
    QwenMoe,
    QwenNext, // most layers have linear attention
    Qwen35,
    DeepSeek, // latent attention
    Gemma4,
    GptOss,
    Llama4,
    Gpt2,
    Bert,
    DistilBert,
};

struct ModelFamily {
    const char* modelTypes; // separated by spaces
    Architecture architecture;
    // Words: what `transformers` takes for a key that a config leaves out.
    const char* defaults = "";
    // The same for the main sizes, which only a nested text_config is allowed to leave out.
    const char* nestedDefaults = "";
};

const std::vector<ModelFamily>& modelFamilies();
const ModelFamily* findModelFamily(std::string_view modelType);

} // namespace rafter
