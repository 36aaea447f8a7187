#include "core/network/layer_roles.h"

#include "core/base/text.h"
#include "core/base/text_search.h"

#include <algorithm>
#include <array>

namespace rafter {
namespace {

// Splits "model.layers.0.mlp" and "/model/layers.0/mlp" alike, and drops the remarks after a space.
Names partsOfName(const Workload& workload) {
    std::string path = lowerCase(workload.name.substr(0, workload.name.find(' ')));
    std::ranges::replace(path, '/', '.');
    const std::vector<std::string_view> parts = splitText(path, '.');
    return {parts.begin(), parts.end()};
}

// Some models call the router `gate`, and others the MLP's first layer, which is far wider. A
// hyper-connection routes among residual streams, and is kept in fp32.
bool isRouter(const std::string& part, const Workload& workload) {
    constexpr std::int64_t mostExperts = 1024;
    const GemmShape& gemm = workload.gemm();
    return isListed(part, "router shared_expert_gate attn_hc ffn_hc hc_head") ||
           (part == "gate" && gemm.n <= mostExperts && 2 * gemm.n <= gemm.k);
}

} // namespace

LayerRole roleOf(const Workload& workload) {
    if (workload.op() != Operation::Gemm)
        return LayerRole::Block;
    const Names parts = partsOfName(workload);
    // Whisper's head has a name that other models use within their blocks.
    if (const auto first =
            std::ranges::find_if(parts, [](const auto& part) { return !part.empty(); });
        first != parts.end() && *first == "proj_out")
        return LayerRole::Head;
    for (const std::string& part : parts) {
        if (isListed(part, "lm_head embed_out score classifier qa_outputs cls vocab_projector "
                           "classification_head cls_classifier distillation_classifier"))
            return LayerRole::Head;
        if (isListed(part, "embed_tokens embeddings word_embeddings wte"))
            return LayerRole::Embedding;
        if (isRouter(part, workload))
            return LayerRole::Router;
    }
    return LayerRole::Block;
}

std::optional<std::string> fusedProductOf(const Workload& workload) {
    constexpr std::array products = {
        "q_proj k_proj v_proj q k v query key value q_lin k_lin v_lin wq wk wv to_q to_k to_v",
        "gate_proj up_proj gate up w1 w3 wi_0 wi_1", "q_a_proj kv_a_proj_with_mqa",
        "in_proj_qkv in_proj_z", "in_proj_b in_proj_a"};
    if (workload.op() != Operation::Gemm || roleOf(workload) != LayerRole::Block)
        return std::nullopt;
    std::string parent;
    for (const std::string& part : partsOfName(workload)) {
        // All of a block's experts are one kernel, with one recipe.
        if (part == "experts")
            return parent + part;
        // Cross-attention's queries have another input than its keys and values.
        if (isListed(part, "q q_proj") &&
            (parent.ends_with("encoder_attn.") || parent.ends_with("encdecattention.")))
            return std::nullopt;
        for (const char* members : products) {
            if (isListed(part, members))
                return parent + members;
        }
        parent += part + ".";
    }
    return std::nullopt;
}

} // namespace rafter
