#pragma once

#include "core/analysis/compare.h"
#include "core/io/read/measurements.h"
#include "core/service/context.h"

namespace rafter {

// One side of a comparison.
struct ComparedSide {
    std::shared_ptr<const SessionData> session;
    std::optional<std::int64_t> runId; // none: the whole session
    // Lists every result, as a file of times does, and not only the latest of each case.
    bool listsEveryResult = false;
};

ComparedSide sideOfTimes(Measurements times);
Comparison compare(const ComparedSide& before, const ComparedSide& after, Environment& environment);

// The run to compare the last one with: the previous run on the same device, or else the last but
// one. There must be at least two runs.
const Run& runToCompareWith(const std::vector<Run>& runs);

struct RunComparison {
    std::string title; // "Run 1 against run 2"
    Comparison comparison;
};
// Compares the last run with runToCompareWith(). Empty if there are fewer than two runs.
std::optional<RunComparison> latestComparison(const SessionData& session);

struct Gate {
    std::optional<double> mostChange; // 0.05 lets a case be 5% slower
    bool strict = false;              // a missing or inconclusive case fails too
};

// Why the comparison fails the gate, as a sentence. Empty if it passes. A case that broke or was
// never measured fails any gate.
std::string whyGateFails(const Comparison& comparison, const Gate& gate);

} // namespace rafter
