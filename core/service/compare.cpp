#include "core/service/compare.h"

#include "core/analysis/rows.h"
#include "core/base/text.h"
#include "core/service/rows.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {

ComparedSide sideOfTimes(Measurements times) {
    return {std::make_shared<SessionData>(
                SessionData{.devices = std::move(times.devices), .runs = std::move(times.runs)}),
            std::nullopt, true};
}

Comparison compare(const ComparedSide& before, const ComparedSide& after,
                   Environment& environment) {
    const auto rowsOf = [&](const ComparedSide& side) {
        const SessionData& session = *side.session;
        AnalysisOptions analysis = settle(&session, {}, environment);
        // Memory's share of a time comes from the bytes that the kernels moved, so what the user
        // assumes about fusion must not change a verdict.
        analysis.cost = {};
        if (side.runId)
            return rowsOfRun(session, *side.runId, analysis);
        return side.listsEveryResult ? rowsOfRuns(session.runs, session.devices, analysis)
                                     : sessionRows(session, analysis);
    };
    return compareRows(rowsOf(before), rowsOf(after));
}

const Run& runToCompareWith(const std::vector<Run>& runs) {
    for (auto run = runs.rbegin() + 1; run != runs.rend(); ++run) {
        if (run->info.deviceId == runs.back().info.deviceId)
            return *run;
    }
    return runs[runs.size() - 2];
}

std::optional<RunComparison> latestComparison(const SessionData& session) {
    if (session.runs.size() < 2)
        return std::nullopt;
    const std::int64_t before = runToCompareWith(session.runs).info.id;
    const std::int64_t after = session.runs.back().info.id;
    // Only the runs' own times count, so no analysis option bears on it.
    return RunComparison{
        fmt::format("Run {} against run {}", before, after),
        compareRows(rowsOfRun(session, before, {}), rowsOfRun(session, after, {}))};
}

std::string whyGateFails(const Comparison& comparison, const Gate& gate) {
    if (!gate.mostChange && !gate.strict)
        return {};
    Names parts;
    const auto add = [&](const std::string& what, const auto& fails) {
        if (const auto count = std::ranges::count_if(comparison.differences, fails); count > 0)
            parts.push_back(fmt::format("{} {}", count, what));
    };
    add("broken", [](const Difference& each) { return each.change == Change::Broken; });
    add(fmt::format("slower by more than {:g}% and more than the noise",
                    100 * gate.mostChange.value_or(0)),
        [&](const Difference& each) {
            return gate.mostChange && each.change == Change::Slower &&
                   each.ownChange() > *gate.mostChange;
        });
    add("never measured", [](const Difference& each) { return each.unfinished; });
    if (gate.strict) {
        add("missing", [](const Difference& each) {
            return each.change == Change::OnlyBefore && !each.unfinished;
        });
        add("inconclusive",
            [](const Difference& each) { return each.change == Change::Inconclusive; });
    }
    return parts.empty() ? "" : "Failed: " + joinText(parts, ", ") + ".";
}

} // namespace rafter
