#pragma once

#include "core/analysis/compare.h"
#include "core/io/read/measurements.h"
#include "core/service/context.h"

namespace rafter {

// One side of a comparison.
struct ComparedSide {
    std::shared_ptr<const SessionData> session;
    std::optional<std::int64_t> runId; // none: the whole session
    bool listsEveryResult = false;     // as a file of times does, and not only each case's latest
};

ComparedSide sideOfTimes(Measurements times);
Comparison compare(const ComparedSide& before, const ComparedSide& after, Environment& environment);

// Of at least two runs, the one before the last on its device, or failing that on any.
const Run& runToCompareWith(const std::vector<Run>& runs);

struct RunComparison {
    std::string title; // "Run 1 against run 2"
    Comparison comparison;
};
// The last run against that one. None if there are fewer than two.
std::optional<RunComparison> latestComparison(const SessionData& session);

// The cases that broke, were never reached, or slowed by more than their noise and `mostChange`.
std::size_t countRegressions(const Comparison& comparison, double mostChange);

} // namespace rafter
