#include "core/base/units.h"
#include "core/workload/operation.h"
#include "core/workload/word_rules.h"

namespace rafter {
namespace {

WordRule flopsRule() {
    static constexpr const char* unknown = "unknown";
    return {requiredWord("flops", "operations of one call, or unknown"),
            [](Workload& workload, std::string_view text) {
                auto& kernel = std::get<KernelCost>(workload.shape);
                kernel.flopsAreKnown = text != unknown;
                kernel.flops = kernel.flopsAreKnown ? readNumber(text) : 0;
            },
            [](const Workload& workload) -> std::string {
                const auto& kernel = std::get<KernelCost>(workload.shape);
                return kernel.flopsAreKnown ? fmt::format("{}", kernel.flops) : unknown;
            }};
}

// Any kernel whose FLOPs and bytes someone else has counted.
struct KernelRules : OperationRules {
    KernelRules()
        : OperationRules("kernel", OperationKind::Other, KernelCost{},
                         {flopsRule(), memberWord(requiredWord("bytes", "DRAM traffic of one call"),
                                                  &KernelCost::bytes)},
                         "recipe", {}) {}

    void validate(const Workload& workload) const override {
        const auto& kernel = std::get<KernelCost>(workload.shape);
        constexpr double maxCost = 1e30;
        if (!(kernel.flops >= 0 && kernel.flops <= maxCost))
            throw WordError("flops",
                            fmt::format("flops must be from 0 to 1e30, not {}.", kernel.flops));
        if (!(kernel.bytes >= 1 && kernel.bytes <= maxCost))
            throw WordError("bytes",
                            fmt::format("bytes must be from 1 to 1e30, not {}.", kernel.bytes));
    }

    std::string label(const Workload& workload) const override {
        const auto& kernel = std::get<KernelCost>(workload.shape);
        return "kernel of " + (kernel.flopsAreKnown ? formatQuantity(kernel.flops, "FLOP")
                                                    : formatBytes(kernel.bytes));
    }

    std::vector<Stage> stages(const Workload& workload, const CostOptions&) const override {
        const auto& kernel = std::get<KernelCost>(workload.shape);
        return {{"kernel", StageKind::Given, Pass::Inference, kernel.flops, kernel.bytes,
                 arithmeticOf(workload)}};
    }

    std::string flopFactors(const Workload&) const override { return {}; }
};

} // namespace

const OperationRules& KernelCost::rules() {
    static const KernelRules rules;
    return rules;
}

} // namespace rafter
