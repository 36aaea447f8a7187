#pragma once

#include "core/network/layer_roles.h"

// A decoder as a server runs it, on one of the devices that share it.
namespace rafter {

// The scope says which layers take the recipe. The head and the routers never do.
enum class Scope { All, Experts };
template <>
inline const Names enumNames<Scope> = {"all", "experts"};

// Each part runs `count` times in a step.
struct ServedModel {
    // Products are fused as servers fuse them: q with k and v, and gate with up.
    struct Product {
        std::int64_t n = 0;
        std::int64_t k = 0;
        std::int64_t count = 1;
        LayerRole role = LayerRole::Block;
        bool isGated = false; // an activation joins the two halves of its output
    };
    struct Attention {
        AttentionShape shape; // without tokens, batch or context
        std::int64_t count = 1;
        std::int64_t cachedPerToken = 0; // values, over all `count` calls
        bool cachesBeyondWindow = false;
        bool isChunked = false; // its window does not slide, but starts anew when it is full
    };
    struct Experts {
        MoeShape shape; // without tokens, and not yet split among the devices
        std::int64_t count = 1;
    };

    std::int64_t devices = 1;
    std::int64_t hidden = 0;
    std::int64_t layerCount = 0;
    std::vector<Product> products;
    std::vector<Attention> attention;
    std::vector<Experts> experts;
    double embeddingWeightCount = 0;
    double stateBytesPerRequest = 0; // of linear attention, which reads and writes it in each step
    Names uncheckedAttention;        // "latent", "linear" or "sparse"
};

// What a checkpoint's quantization_config says.
struct CheckpointQuantization {
    std::optional<Recipe> recipe; // empty if it is not quantized, or in no way that Rafter knows
    Scope scope = Scope::All;
    bool hasFp8Cache = false;
    std::string method; // empty if it is not quantized
};

} // namespace rafter
