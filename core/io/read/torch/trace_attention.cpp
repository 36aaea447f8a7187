#include "core/io/read/torch/trace_attention.h"

#include "core/base/error.h"
#include "core/base/text_search.h"
#include "core/io/read/text/size_arithmetic.h"

#include <algorithm>

namespace rafter {
namespace {

// It only chooses among the others, or runs as batched products.
constexpr std::string_view publicAttention = "aten::scaled_dot_product_attention";

enum class AxisOrder { HeadsFirst, TokensFirst }; // [B,H,S,D] or [B,S,H,D]
enum class CausalCorner { UpperLeft, LowerRight, ByMaskType };

// Queries, keys and values come first. The positions of other arguments are -1 where it has none.
struct AttentionSignature {
    std::string_view name;
    std::string_view family;
    AxisOrder order;
    CausalCorner corner;
    int causal;
    int window = -1;  // the keys to the left; those to the right follow
    int slopes = -1;  // ALiBi's, which hide no key
    int offsets = -1; // of packed queries; then those of keys, and the longest of each
};

constexpr AttentionSignature attentionSignatures[] = {
    {"aten::_scaled_dot_product_flash_attention", "flash", AxisOrder::HeadsFirst,
     CausalCorner::LowerRight, 4},
    {"aten::_scaled_dot_product_flash_attention_for_cpu", "flash", AxisOrder::HeadsFirst,
     CausalCorner::UpperLeft, 4},
    {"aten::_scaled_dot_product_efficient_attention", "efficient", AxisOrder::HeadsFirst,
     CausalCorner::UpperLeft, 6},
    {"aten::_scaled_dot_product_cudnn_attention", "cuDNN", AxisOrder::HeadsFirst,
     CausalCorner::UpperLeft, 6},
    {"aten::_scaled_dot_product_fused_attention_overrideable", "fused", AxisOrder::HeadsFirst,
     CausalCorner::UpperLeft, 5},
    {"aten::_flash_attention_forward", "flash", AxisOrder::TokensFirst, CausalCorner::LowerRight, 8,
     11, 14, 3},
    {"aten::_efficient_attention_forward", "efficient", AxisOrder::TokensFirst,
     CausalCorner::ByMaskType, 9},
    {"flash_attn::_flash_attn_forward", "flash_attn", AxisOrder::TokensFirst,
     CausalCorner::LowerRight, 5, 6, 9},
    {"flash_attn::_flash_attn_varlen_forward", "flash_attn", AxisOrder::TokensFirst,
     CausalCorner::LowerRight, 9, 10, 13, 3}};

struct AttentionOperand {
    std::int64_t batch, heads, tokens, size;
    bool operator==(const AttentionOperand&) const = default;
};

bool isBackwardAttention(std::string_view name) {
    return containsAny(name, {"backward", "bwd"});
}

[[noreturn]] void failWithUnknownMask() {
    throw InputError("a mask, or lengths in a tensor, decide which keys a query sees, and a trace "
                     "has no values of tensors.");
}

// Packed sequences are [tokens, H, D]. Their lengths are known only if all are the longest.
AttentionOperand packedOperand(const OperatorCall& call, int offsets, int index) {
    const int side = std::min(index, 1);
    const std::vector<std::int64_t>& dims = call.dims[index];
    const std::int64_t batch = elementsOf(inputAt(call.dims, offsets + side)) - 1;
    const std::int64_t longest = inputAt(valueAt(call, offsets + 2 + side), 0);
    if (dims.size() != 3 || batch < 1 || longest < 1 || checkedProduct(batch, longest) != dims[0])
        throw InputError("their sequences vary in length, and the trace has only the longest.");
    return {batch, dims[1], longest, dims[2]};
}

AttentionOperand attentionOperand(const OperatorCall& call, const AttentionSignature& signature,
                                  int index) {
    const std::vector<std::int64_t> dims = inputAt(call.dims, index);
    if (!dims.empty() && !inputAt(call.dims, signature.offsets).empty())
        return packedOperand(call, signature.offsets, index);
    if (dims.size() != 4)
        failWithoutShapes();
    const int headAxis = signature.order == AxisOrder::HeadsFirst ? 1 : 2;
    AttentionOperand operand{dims[0], dims[headAxis], dims[3 - headAxis], dims[3]};
    // expand() shows one key head as many.
    const std::vector<std::int64_t> strides = inputAt(call.strides, index);
    if (index > 0 && strides.size() == 4 && strides[headAxis] == 0)
        operand.heads = 1;
    if (index > 0 && strides.size() == 4 && strides[0] == 0)
        operand.batch = 1;
    return operand;
}

void requireNoMaskTensor(const OperatorCall& call, const AttentionSignature& signature) {
    for (int index = 3; index < std::ssize(call.dims); ++index) {
        const bool isOffsets = signature.offsets >= 0 &&
                               (index == signature.offsets || index == signature.offsets + 1);
        if (!call.dims[index].empty() && !isOffsets && index != signature.slopes)
            failWithUnknownMask();
    }
}

// Empty where no mask is causal.
std::optional<CausalCorner> causalCornerOf(const OperatorCall& call,
                                           const AttentionSignature& signature) {
    const std::string value = inputAt(call.values, signature.causal);
    if (signature.corner != CausalCorner::ByMaskType) {
        // No key to the right is the same mask.
        if (value == "True" || (value == "False" && signature.window >= 0 &&
                                inputAt(call.values, signature.window + 1) == "0"))
            return signature.corner;
        if (value == "False")
            return std::nullopt;
    } else if (isOneOf(value, {"0", "1", "2"})) {
        // Its window comes after the scale, at a place that depends on the release.
        for (int index = signature.causal + 3; index < std::ssize(call.values); ++index) {
            if (!isOneOf(call.values[index], {"", "0"}))
                throw InputError("Rafter does not read this operator's window.");
        }
        if (value == "0")
            return std::nullopt;
        return value == "1" ? CausalCorner::UpperLeft : CausalCorner::LowerRight;
    }
    throw InputError(
        "the trace does not say whether they are causal. Profile with PyTorch 2.1 or later.");
}

std::int64_t windowOfCall(const OperatorCall& call, const AttentionSignature& signature,
                          const AttentionShape& shape) {
    if (signature.window < 0)
        return 0;
    const auto reachAt = [&](int index, std::int64_t length) -> std::optional<std::int64_t> {
        const std::vector<std::int64_t> keys = valueAt(call, index);
        if (keys.empty() || keys[0] < 0 || keys[0] >= length - 1)
            return std::nullopt;
        return keys[0];
    };
    const std::optional<std::int64_t> left = reachAt(signature.window, shape.context);
    if (!shape.causal && (left || reachAt(signature.window + 1, shape.tokens)))
        throw InputError("their window is cut off at both ends of the sequence, which the word "
                         "`window` does not describe.");
    return left ? *left + 1 : 0;
}

Recipe attentionRecipe(const OperatorCall& call, const SuppliedShapes& supplied) {
    const std::string type = inputAt(call.types, 0);
    const std::optional<Recipe> recipe =
        type.empty() ? suppliedRecipe(supplied) : recipeOfType(type);
    if (recipe && !recipe->isQuantized())
        return *recipe;
    throw InputError(type.empty() ? "the trace does not give their type. Add recipe=bf16 or fp16."
                                  : "an attention row has no quantized queries.");
}

} // namespace

bool isAttentionOperator(std::string_view name) {
    if (name.starts_with("aten::"))
        return containsText(name, "_attention") &&
               (name == publicAttention || isBackwardAttention(name) ||
                containsAny(name, {"flash", "efficient", "cudnn", "fused"}));
    // A library's operator, and not a node of autograd or a generated kernel.
    return containsText(name, "::") && !containsAny(name, {" ", "<"}) &&
           containsAny(name, {"attn", "attention", "fmha", "_vllm_fa"});
}

bool implementsAttention(const OperatorCall& inner, const OperatorCall& outer) {
    return outer.name != publicAttention && outer.name != inner.name &&
           outer.name.starts_with("aten::") && isAttentionOperator(inner.name);
}

Workload attentionOfCall(const OperatorCall& call, const OperatorCall* outer,
                         const SuppliedShapes& supplied) {
    if (isBackwardAttention(call.name))
        throw InputError("an attention row is a forward pass.");
    const auto* signature =
        std::ranges::find(attentionSignatures, call.name, &AttentionSignature::name);
    if (signature == std::end(attentionSignatures))
        failWithUnknownArguments();
    requireNoMaskTensor(call, *signature);
    const AttentionOperand query = attentionOperand(call, *signature, 0);
    const AttentionOperand key = attentionOperand(call, *signature, 1);
    if (key != attentionOperand(call, *signature, 2) || key.size != query.size ||
        key.batch != query.batch)
        throw InputError("their queries, keys and values differ in head size or batch.");

    const std::optional<CausalCorner> corner = causalCornerOf(call, *signature);
    // The public operator promises the upper left, whichever kernel it calls.
    const bool isUpperLeft =
        corner == CausalCorner::UpperLeft || (outer && outer->name == publicAttention);
    if (corner && (isUpperLeft ? query.tokens != key.tokens : query.tokens > key.tokens))
        throw InputError("their causal mask does not make the queries the last of the keys.");
    AttentionShape shape{.heads = query.heads,
                         .headSize = query.size,
                         .tokens = query.tokens,
                         .keyHeads = key.heads,
                         .batch = query.batch,
                         .context = key.tokens,
                         .causal = corner.has_value()};
    shape.window = windowOfCall(call, *signature, shape);
    Workload workload{.shape = shape, .recipe = attentionRecipe(call, supplied)};
    validate(workload);
    // An operator's own name would leave no room for the sizes in a table.
    workload.name = std::string(signature->family) + " " + labelOf(workload);
    return workload;
}

} // namespace rafter
