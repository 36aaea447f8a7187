#pragma once

#include "core/advice/advice_tables.h"
#include "core/analysis/compare.h"

namespace rafter {

// A summary and the warnings, over the differences: those beyond the noise first.
AdviceSection comparisonSection(const Comparison& comparison);

// Of at least two runs, the one before the last on its device, or failing that on any.
const Run& runToCompareWith(const std::vector<Run>& runs);

struct RunComparison {
    std::string title; // "Run 1 against run 2"
    Comparison comparison;
};

// The last run against that one, if they have a case in common.
std::optional<RunComparison> latestComparison(const SessionData& session);

} // namespace rafter
