#include "core/workload/limits.h"
#include "core/workload/operation.h"
#include "core/workload/traffic.h"
#include "core/workload/word_rules.h"

namespace rafter {
namespace {

struct QuantizeRules : OperationRules {
    QuantizeRules()
        : OperationRules(
              "quantize", OperationKind::Stream, CastShape{},
              {memberWord(requiredWord("m", "rows of the input: tokens, or samples"),
                          &CastShape::m),
               memberWord(requiredWord("k", "input features"), &CastShape::k)},
              "recipe in quantize",
              {memberDimension({"m", "m (rows: batch × tokens)", 1, 32768, 4}, &CastShape::m),
               memberDimension({"k", "k (input features)", 64, 32768, 32}, &CastShape::k)}) {}

    void validate(const Workload& workload) const override {
        const auto [m, k] = std::get<CastShape>(workload.shape);
        requireRange("m", m, 1);
        requireRange("k", k, 1);
        requireFits("m", "the input", productOf(1, m, k));
        if (!workload.recipe || !workload.recipe->quantizesActivations())
            throw WordError("recipe", "quantize needs a recipe that quantizes activations, such as "
                                      "recipe=int8 or recipe=fp8-rowwise.");
        if (workload.quantize == QuantizeMode::None)
            throw WordError(
                "quantize",
                "With quantize=none there is nothing to quantize: use dynamic or static.");
    }

    std::string label(const Workload& workload) const override {
        const auto [m, k] = std::get<CastShape>(workload.shape);
        return fmt::format("quantize {}×{}", m, k);
    }

    // Alone, a cast has a place on the roofline only if its arithmetic is counted: one operation an
    // element to find the largest, and one to scale.
    std::vector<Stage> stages(const Workload& workload, const CostOptions& options) const override {
        const auto [m, k] = std::get<CastShape>(workload.shape);
        const Matrix input{m, k};
        std::vector<Stage> stages;
        appendCasts(workload, Pass::Inference, {input}, options, stages);
        stages.back().flops = input.elements();
        if (workload.quantize == QuantizeMode::Dynamic)
            stages.front().flops += input.elements();
        return stages;
    }

    std::string flopFactors(const Workload& workload) const override {
        const auto [m, k] = std::get<CastShape>(workload.shape);
        return perElementFactors(workload, m * k);
    }
};

} // namespace

const OperationRules& CastShape::rules() {
    static const QuantizeRules rules;
    return rules;
}

} // namespace rafter
