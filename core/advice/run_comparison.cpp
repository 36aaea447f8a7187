#include "core/advice/run_comparison.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

std::string changeWords(Change change) {
    return change == Change::Same ? "within the noise" : nameOf(change);
}

std::string signedPercent(double fraction) {
    return (fraction < 0 ? "-" : "+") + formatPercent(std::abs(fraction));
}

std::string comparisonSummary(const std::vector<Difference>& differences) {
    if (differences.empty())
        return "Neither side has a time to compare.";
    std::map<Change, std::size_t> counts;
    double before = 0;
    double after = 0;
    for (const Difference& difference : differences) {
        ++counts[difference.change];
        if (difference.relativeChange) {
            before += *difference.beforeSeconds * static_cast<double>(difference.workload.count);
            after += *difference.afterSeconds * static_cast<double>(difference.workload.count);
        }
    }
    for (const Change lone : {Change::OnlyBefore, Change::OnlyAfter}) {
        if (counts.size() == 1 && counts.contains(lone))
            return fmt::format("The {} side has no measurement of these workloads.",
                               lone == Change::OnlyBefore ? "later" : "earlier");
    }
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [change, count] : counts)
        parts.push_back(formatCount(static_cast<double>(count)) + ' ' + changeWords(change));
    std::string text = joinText(parts, ", ") + ".";
    if (before > 0) {
        text += " The cases on both sides took " + formatSeconds(before) + " in all, and then " +
                formatSeconds(after) + " (" + signedPercent(after / before - 1) + ").";
    }
    return text;
}

std::vector<std::string> differenceRecord(const Difference& difference) {
    const auto time = [](std::optional<double> seconds) {
        return seconds ? formatSeconds(*seconds) : "";
    };
    const Workload& workload = difference.workload;
    const std::optional<double>& change = difference.relativeChange;
    Names providers;
    addOnce(providers, elided(difference.beforeProvider, 24));
    addOnce(providers, elided(difference.afterProvider, 24));
    return {elided(labelOf(workload), 80),
            workload.recipe ? workload.recipe->name : "",
            time(difference.beforeSeconds),
            time(difference.afterSeconds),
            change ? signedPercent(*change) : "",
            change ? formatPercent(difference.noise) : "",
            changeWords(difference.change),
            difference.deviceId,
            joinText(providers, " → ")};
}

} // namespace

AdviceSection comparisonSection(const Comparison& comparison) {
    AdviceSection section{"Comparison",
                          {{"workload"},
                           {"recipe"},
                           numberColumn("before"),
                           numberColumn("after"),
                           numberColumn("change"),
                           numberColumn("noise"),
                           {"verdict"},
                           {"device"},
                           {"provider"}}};
    section.lines.push_back(comparisonSummary(comparison.differences));
    for (const std::string& warning : comparison.warnings)
        section.lines.push_back("⚠ " + warning);

    std::vector<const Difference*> order;
    order.reserve(comparison.differences.size());
    for (const Difference& difference : comparison.differences)
        order.push_back(&difference);
    std::ranges::stable_sort(order, std::greater(), [](const Difference* difference) {
        const Change change = difference->change;
        return std::tuple(change == Change::Broken, change == Change::Slower,
                          change == Change::Faster, change == Change::Same,
                          std::abs(difference->relativeChange.value_or(0)));
    });
    for (const Difference* difference : order)
        section.records.push_back(differenceRecord(*difference));
    return section;
}

} // namespace rafter
