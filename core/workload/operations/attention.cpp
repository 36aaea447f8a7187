#include "core/base/units.h"
#include "core/workload/fused_sizes.h"
#include "core/workload/limits.h"
#include "core/workload/operation.h"
#include "core/workload/word_rules.h"

#include <algorithm>

namespace rafter {
namespace {

using AttentionSize = std::int64_t AttentionShape::*;

// Reading it also gives `follower` its value, until that one's own word is read.
WordRule leadingWord(WordInfo info, AttentionSize member, AttentionSize follower) {
    WordRule rule = memberWord(std::move(info), member);
    rule.read = [=](Workload& workload, std::string_view text) {
        workload.attention().*follower = workload.attention().*member = readInteger(text);
    };
    return rule;
}

template <AttentionSize Member, AttentionSize Leader>
WordRule followingWord(WordInfo info) {
    WordRule rule = memberWord(std::move(info), Member);
    rule.write = [](const Workload& workload) {
        const std::int64_t value = workload.attention().*Member;
        return value == 0 ? std::string() : std::to_string(value);
    };
    rule.isImplied = [](const Workload& workload) {
        return workload.attention().*Member == workload.attention().*Leader;
    };
    return rule;
}

WordRule cacheTypeWord() {
    static const Names choices = {"bf16", "fp8", "fp16", "fp32"};
    WordRule rule{{"kv", "the KV cache's type; by default the recipe's", "", false, choices}};
    rule.read = [](Workload& workload, std::string_view text) {
        const std::string& name = choices[readChoice(text, choices)];
        workload.attention().cacheType = fromName<DataType>(name).value_or(DataType::E4m3);
    };
    rule.write = [](const Workload& workload) -> std::string {
        if (!workload.attention().cacheType && !workload.recipe)
            return {};
        const DataType type = workload.attention().cacheType ? *workload.attention().cacheType
                                                             : cacheTypeOf(workload);
        return type == DataType::E4m3 ? "fp8" : nameOf(type);
    };
    rule.isImplied = [](const Workload& workload) { return !workload.attention().cacheType; };
    return rule;
}

std::vector<WordRule> attentionWords() {
    using A = AttentionShape;
    return {
        leadingWord(requiredWord("heads", "query heads on this device"), &A::heads, &A::keyHeads),
        memberWord(requiredWord("head_dim", "the size of one head"), &A::headSize),
        leadingWord(requiredWord("tokens", "new tokens of each sequence"), &A::tokens, &A::context),
        followingWord<&A::keyHeads, &A::heads>(
            {"kv_heads", "key and value heads; by default as many as heads"}),
        memberWord({"batch", "sequences"}, &A::batch),
        followingWord<&A::context, &A::tokens>(
            {"context", "tokens of each sequence, the new ones included; by default tokens"}),
        memberWord({"causal", "each token attends only to itself and earlier ones"}, &A::causal),
        memberWord({"window", "the most tokens that each one attends to; 0 for all"}, &A::window),
        cacheTypeWord(),
        memberWord({"latent", "values cached for each token by latent attention, as in 576"},
                   &A::latent)};
}

// A prefill from nothing stays one as its tokens vary, and no context is shorter than its tokens.
std::vector<Dimension> attentionDimensions() {
    Dimension tokens = memberDimension({"tokens", "tokens (new, of each sequence)", 1, 32768},
                                       &AttentionShape::tokens);
    tokens.set = [](Workload& workload, std::int64_t value) {
        AttentionShape& shape = workload.attention();
        shape.context = shape.context == shape.tokens ? value : std::max(shape.context, value);
        shape.tokens = value;
    };
    Dimension context =
        memberDimension({"context", "context (tokens)", 128, 131072}, &AttentionShape::context);
    context.set = [](Workload& workload, std::int64_t value) {
        workload.attention().context = value;
        workload.attention().tokens = std::min(workload.attention().tokens, value);
    };
    return {memberDimension({"batch", "batch (sequences)", 1, 512}, &AttentionShape::batch),
            context, tokens};
}

struct AttentionRules : OperationRules {
    AttentionRules()
        : OperationRules("attention", OperationKind::Fused, AttentionShape{}, attentionWords(),
                         "recipe", attentionDimensions()) {}

    void validate(const Workload& workload) const override {
        const AttentionShape& shape = workload.attention();
        constexpr std::int64_t largestHead = 1 << 20;
        requireRange("heads", shape.heads, 1, largestHead);
        requireRange("head_dim", shape.headSize, 1, largestHead);
        requireRange("tokens", shape.tokens, 1);
        requireRange("kv_heads", shape.keyHeads, 1, shape.heads);
        requireRange("batch", shape.batch, 1);
        requireRange("context", shape.context, 1);
        requireRange("window", shape.window, 0);
        requireRange("latent", shape.latent, 0, largestHead);
        if (shape.heads % shape.keyHeads != 0)
            throw WordError("kv_heads", fmt::format("kv_heads={} does not divide heads={}.",
                                                    shape.keyHeads, shape.heads));
        if (shape.causal && shape.context < shape.tokens)
            throw WordError("context",
                            fmt::format("context={} is shorter than tokens={}, but it counts the "
                                        "new tokens too. For cross-attention, add causal=0.",
                                        shape.context, shape.tokens));
        requireFits("context", "the KV cache",
                    productOf(shape.batch, std::max(shape.context, shape.tokens),
                              shape.heads * headSizesOf(shape).key));
        if (workload.recipe && workload.recipe->isQuantized())
            throw WordError("recipe", fmt::format("Attention has no weights for {} to quantize. "
                                                  "For an fp8 cache, write kv=fp8.",
                                                  workload.recipe->name));
    }

    std::string label(const Workload& workload) const override {
        const AttentionShape& shape = workload.attention();
        return fmt::format("{}{} on {} keys, {} heads{}",
                           shape.batch > 1 ? fmt::format("{} × ", shape.batch) : "",
                           countOf(shape.tokens, "token"), shape.context, shape.heads,
                           shape.cacheType == DataType::E4m3 ? ", fp8 cache" : "");
    }

    // The scores never leave the chip. Each query is read and each output written once, and so is
    // each key and value that some query sees.
    std::vector<Stage> stages(const Workload& workload, const CostOptions&) const override {
        const AttentionShape& shape = workload.attention();
        const auto [key, value] = headSizesOf(shape);
        const std::int64_t valuesPerKey = shape.latent == 0 ? shape.keyHeads * (key + value)
                                          : isDecode(shape) ? shape.latent
                                                            : shape.heads * (key + value);
        const double bits =
            productOf(shape.batch, shape.tokens, shape.heads * (key + value)) *
                bitsOf(workload.recipe->activation.element) +
            productOf(shape.batch, keysRead(shape), valuesPerKey) * bitsOf(cacheTypeOf(workload));
        return {{"attention", StageKind::Fused, Pass::Inference,
                 2 * productOf(shape.batch, shape.heads, key + value) * visiblePairs(shape),
                 bits / 8, arithmeticOf(workload)}};
    }

    std::string flopFactors(const Workload& workload) const override {
        const AttentionShape& shape = workload.attention();
        const auto [key, value] = headSizesOf(shape);
        return fmt::format("2 × {} × {} heads × {} visible pairs × ({} + {})",
                           formatCount(shape.batch), shape.heads, formatCount(visiblePairs(shape)),
                           key, value);
    }
};

} // namespace

const OperationRules& AttentionShape::rules() {
    static const AttentionRules rules;
    return rules;
}

} // namespace rafter
