#include "core/base/units.h"
#include "core/workload/fused_sizes.h"
#include "core/workload/limits.h"
#include "core/workload/operation.h"
#include "core/workload/word_rules.h"

namespace rafter {
namespace {

std::vector<WordRule> moeWords() {
    using M = MoeShape;
    return {
        memberWord(requiredWord("tokens", "tokens of the whole layer"), &M::tokens),
        memberWord(requiredWord("hidden", "the model's hidden size"), &M::hidden),
        memberWord(requiredWord("inter", "channels of one whole expert"), &M::channels),
        memberWord(requiredWord("experts", "routed experts of the whole layer"), &M::experts),
        memberWord(requiredWord("topk", "experts that a token visits"), &M::expertsPerToken),
        memberWord({"tp", "devices that share each expert's channels"}, &M::channelSplit),
        memberWord({"ep", "devices among which whole experts are divided"}, &M::expertSplit),
        memberWord({"routing", "tokens pick experts at random, or fill them evenly"}, &M::routing)};
}

void requireDivides(const char* key, std::int64_t devices, const char* sizeKey, std::int64_t size) {
    requireRange(key, devices, 1);
    if (size % devices != 0)
        throw WordError(key,
                        fmt::format("{}={} does not divide {}={}.", key, devices, sizeKey, size));
}

struct MoeRules : OperationRules {
    MoeRules()
        : OperationRules(
              "moe", OperationKind::Fused, MoeShape{}, moeWords(), "recipe scale_group",
              {memberDimension({"tokens", "tokens", 1, 16384}, &MoeShape::tokens),
               memberDimension({"hidden", "hidden size", 512, 16384, 128}, &MoeShape::hidden)}) {}

    void validate(const Workload& workload) const override {
        const MoeShape& moe = workload.moe();
        requireRange("tokens", moe.tokens, 1);
        requireRange("hidden", moe.hidden, 1);
        requireRange("inter", moe.channels, 1);
        requireRange("experts", moe.experts, 1, maxGroups);
        requireRange("topk", moe.expertsPerToken, 1, moe.experts);
        requireDivides("tp", moe.channelSplit, "inter", moe.channels);
        requireDivides("ep", moe.expertSplit, "experts", moe.experts);
        requireFits("inter", "the weights", 3 * productOf(moe.experts, moe.channels, moe.hidden));
        requireFits("tokens", "the input", productOf(moe.tokens, moe.expertsPerToken, moe.hidden));
    }

    std::string label(const Workload& workload) const override {
        const MoeShape& moe = workload.moe();
        const LocalExperts local = localExpertsOf(moe);
        return fmt::format("{} in {} experts of {}×{}", countOf(moe.tokens, "token"), local.count,
                           local.channels, moe.hidden);
    }

    // What passes between an expert's two products need not leave the chip.
    std::vector<Stage> stages(const Workload& workload, const CostOptions&) const override {
        const MoeShape& moe = workload.moe();
        const Recipe& recipe = *workload.recipe;
        const LocalExperts local = localExpertsOf(moe);
        const DataType wide = recipe.isQuantized() ? DataType::Bf16 : recipe.activation.element;
        const double inAndOutBytes =
            productOf(2, std::min(moe.tokens, local.rows), rowBytes(wide, moe.hidden));
        return {{"moe", StageKind::Fused, Pass::Inference,
                 6 * productOf(local.rows, moe.hidden, local.channels),
                 expertBytes(recipe, moe, local.reached) + inAndOutBytes, arithmeticOf(workload)}};
    }

    std::string flopFactors(const Workload& workload) const override {
        const LocalExperts local = localExpertsOf(workload.moe());
        return fmt::format("2 × 3 matrices × {} rows × {} × {}", formatCount(local.rows),
                           formatCount(workload.moe().hidden), formatCount(local.channels));
    }
};

} // namespace

const OperationRules& MoeShape::rules() {
    static const MoeRules rules;
    return rules;
}

} // namespace rafter
