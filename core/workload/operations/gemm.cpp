#include "core/base/units.h"
#include "core/workload/limits.h"
#include "core/workload/operation.h"
#include "core/workload/word_rules.h"

#include <utility>

namespace rafter {
namespace {

WordRule splitRule() {
    return {{"split",
             "rows of each group: even, random, top8 (each token picks 8) or as in 128/0/384",
             "even"},
            [](Workload& workload, std::string_view text) {
                GemmShape& gemm = workload.gemm();
                if (text.starts_with("top")) {
                    gemm.split = Split::Routed;
                    gemm.groupsPerToken = readInteger(text.substr(3));
                    return;
                }
                if (text.find_first_of("0123456789") == text.npos) {
                    gemm.split = static_cast<Split>(readChoice(text, {"even", "random"}));
                    return;
                }
                gemm.split = Split::Explicit;
                gemm.explicitRows = readExtents(text, '/');
                if (gemm.groups == 1)
                    gemm.groups = std::ssize(gemm.explicitRows);
            },
            [](const Workload& workload) -> std::string {
                if (workload.gemm().split == Split::Explicit)
                    return writeExtents(workload.gemm().explicitRows, "/");
                if (workload.gemm().split == Split::Routed)
                    return fmt::format("top{}", workload.gemm().groupsPerToken);
                return workload.gemm().split == Split::Even ? "even" : "random";
            }};
}

void validateSplit(const GemmShape& gemm) {
    if (gemm.split == Split::Routed)
        requireRange("split", gemm.groupsPerToken, 1, gemm.groups);
    if (gemm.split != Split::Explicit)
        return;
    if (std::ssize(gemm.explicitRows) != gemm.groups)
        throw WordError("split", fmt::format("split lists {} groups, but groups={}.",
                                             gemm.explicitRows.size(), gemm.groups));
    double sum = 0;
    for (const std::int64_t rows : gemm.explicitRows) {
        requireRange("split", rows, 0);
        sum += static_cast<double>(rows);
    }
    if (sum != static_cast<double>(gemm.m))
        throw WordError("split", fmt::format("split sums to {:.0f} rows, but m={}.", sum, gemm.m));
}

// Rows that were listed for each group fit only their own m and groups.
Dimension rowDimension(Dimension dimension, std::int64_t GemmShape::* member) {
    dimension = memberDimension(dimension, member);
    dimension.set = [member](Workload& workload, std::int64_t value) {
        GemmShape& gemm = workload.gemm();
        if (std::exchange(gemm.*member, value) != value && gemm.split == Split::Explicit) {
            gemm.split = Split::Even;
            gemm.explicitRows.clear();
        }
    };
    return dimension;
}

std::vector<WordRule> gemmWords() {
    return {memberWord(requiredWord("m", "rows of the input: tokens, or samples"), &GemmShape::m),
            memberWord(requiredWord("n", "output features"), &GemmShape::n),
            memberWord(requiredWord("k", "input features"), &GemmShape::k),
            memberWord({"batch", "independent products with their own weights"}, &GemmShape::batch),
            memberWord({"groups", "experts that share the rows"}, &GemmShape::groups),
            splitRule(),
            memberWord({"rows", "groups' rows back to back, or padded to the largest group"},
                       &GemmShape::rows),
            memberWord({"addend", "add an m×n matrix to the product, as with beta = 1"},
                       &GemmShape::addend)};
}

std::vector<Dimension> gemmDimensions() {
    // Some libraries copy the input to pad its rows to a multiple of 4.
    return {rowDimension({"m", "m (rows: batch × tokens)", 1, 32768, 4}, &GemmShape::m),
            memberDimension({"n", "n (output features)", 64, 32768, 32}, &GemmShape::n),
            memberDimension({"k", "k (input features)", 64, 32768, 32}, &GemmShape::k),
            memberDimension({"batch", "batch", 1, 256}, &GemmShape::batch),
            rowDimension({"groups", "groups", 1, 256}, &GemmShape::groups)};
}

struct GemmRules : OperationRules {
    GemmRules()
        : OperationRules("gemm", OperationKind::Product, GemmShape{}, gemmWords(), productWords,
                         gemmDimensions()) {}

    void validate(const Workload& workload) const override {
        const GemmShape& gemm = workload.gemm();
        requireRange("m", gemm.m, 1);
        requireRange("k", gemm.k, 1);
        requireRange("batch", gemm.batch, 1);
        requireFits("m", "the input", productOf(gemm.batch, gemm.m, gemm.k));
        requireRange("n", gemm.n, 1);
        requireRange("groups", gemm.groups, 1, maxGroups);
        requireFits("n", "the weights",
                    productOf(gemm.batch, gemm.n, gemm.k) * static_cast<double>(gemm.groups));
        requireFits("n", "the output", productOf(gemm.batch, gemm.m, gemm.n));
        validateSplit(gemm);
    }

    std::string label(const Workload& workload) const override {
        const GemmShape& gemm = workload.gemm();
        return fmt::format("{}{}×{}×{}{}", gemm.batch > 1 ? fmt::format("{} of ", gemm.batch) : "",
                           gemm.m, gemm.n, gemm.k,
                           gemm.groups > 1 ? fmt::format(" in {} groups", gemm.groups) : "");
    }

    std::vector<Stage> stages(const Workload& workload, const CostOptions& options) const override {
        return productStages(workload, options);
    }

    std::string flopFactors(const Workload& workload) const override {
        const GemmShape& gemm = workload.gemm();
        return fmt::format("2 × {}{} × {} × {}",
                           gemm.batch > 1 ? formatCount(gemm.batch) + " × " : "",
                           formatCount(gemm.m), formatCount(gemm.n), formatCount(gemm.k));
    }
};

} // namespace

const OperationRules& GemmShape::rules() {
    static const GemmRules rules;
    return rules;
}

} // namespace rafter
