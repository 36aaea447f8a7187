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

struct Gate {
    std::optional<double> mostChange; // 0.05 lets a case be 5% slower
    bool strict = false;              // a missing or inconclusive case fails too
};

// A sentence, or empty if it passes. A case that broke or was never reached fails any gate.
std::string whyGateFails(const Comparison& comparison, const Gate& gate);

} // namespace rafter
