#include "core/advice/run_comparison.h"

#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace rafter {
namespace {

std::string changeWords(Change change) {
    return change == Change::Same ? "within the noise" : nameOf(change);
}

std::string signedPercent(double fraction) {
    return (fraction < 0 ? "-" : "+") + formatPercent(std::abs(fraction));
}

// The worst news comes first, so that a missing case is never lost among the unchanged ones.
constexpr std::array changesByWeight = {Change::Broken,       Change::Slower, Change::OnlyBefore,
                                        Change::Inconclusive, Change::Faster, Change::Same,
                                        Change::OnlyAfter};

std::string comparisonAnswer(const Comparison& comparison) {
    const std::size_t cases = comparison.differences.size();
    if (cases == 0)
        return "Neither side has a time to compare.";
    for (const Change lone : {Change::OnlyBefore, Change::OnlyAfter}) {
        if (comparison.count(lone) == cases)
            return fmt::format("The {} side has no measurement of these workloads.",
                               lone == Change::OnlyBefore ? "later" : "earlier");
    }
    if (comparison.count(Change::Same) == cases)
        return fmt::format("Nothing changed by more than the noise, in {}.",
                           countOf(cases, "case"));
    Names parts;
    for (const Change change : changesByWeight) {
        if (const std::size_t count = comparison.count(change); count > 0)
            parts.push_back(formatCount(static_cast<double>(count)) + ' ' +
                            (change == Change::OnlyBefore  ? "missing from the later side"
                             : change == Change::OnlyAfter ? "new"
                                                           : changeWords(change)));
    }
    return fmt::format("Of {}: {}.", countOf(cases, "case"), joinText(parts, ", "));
}

Names overallLines(const std::vector<Difference>& differences) {
    double before = 0;
    double after = 0;
    std::vector<double> machineChanges;
    for (const Difference& difference : differences) {
        if (difference.relativeChange) {
            before += *difference.beforeSeconds * static_cast<double>(difference.workload.count);
            after += *difference.afterSeconds * static_cast<double>(difference.workload.count);
        }
        if (difference.machineChange)
            machineChanges.push_back(*difference.machineChange);
    }
    Names lines;
    if (before > 0)
        lines.push_back(fmt::format(
            "The cases with a clean time on both sides took {} in all before, and {} after ({}).",
            formatSeconds(before), formatSeconds(after), signedPercent(after / before - 1)));
    if (const double machine = machineChanges.empty() ? 0 : quantileOf(machineChanges, 0.5);
        std::abs(machine) > gainThreshold - 1)
        lines.push_back(fmt::format(
            "The machine itself changed speed: the time of a fixed reference loop moved by {}.",
            signedPercent(machine)));
    return lines;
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
    return {elided(labelOf(workload), 200),       workload.recipe ? workload.recipe->label() : "",
            time(difference.beforeSeconds),       time(difference.afterSeconds),
            change ? signedPercent(*change) : "", change ? formatPercent(difference.noise) : "",
            changeWords(difference.change),       difference.deviceId,
            joinText(providers, " → "),           elided(difference.reason, 120)};
}

} // namespace

AdviceSection comparisonSection(const Comparison& comparison) {
    AdviceSection section{.title = "Comparison",
                          .columns = {nameColumn("workload"),
                                      {"recipe"},
                                      numberColumn("before"),
                                      numberColumn("after"),
                                      numberColumn("change"),
                                      droppable(1, numberColumn("noise")),
                                      {"verdict"},
                                      droppable(2, nameColumn("device")),
                                      {"provider"},
                                      {"why"}},
                          .lines = overallLines(comparison.differences),
                          .answer = comparisonAnswer(comparison)};
    for (const std::string& warning : comparison.warnings)
        section.lines.push_back("⚠ " + warning);

    std::vector<const Difference*> order;
    order.reserve(comparison.differences.size());
    for (const Difference& difference : comparison.differences)
        order.push_back(&difference);
    std::ranges::stable_sort(order, std::greater(), [](const Difference* difference) {
        return std::pair(changesByWeight.end() -
                             std::ranges::find(changesByWeight, difference->change),
                         std::abs(difference->relativeChange.value_or(0)));
    });
    for (const Difference* difference : order)
        section.records.push_back(differenceRecord(*difference));
    return section;
}

} // namespace rafter
