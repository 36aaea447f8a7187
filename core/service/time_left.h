#pragma once

#include "core/analysis/row.h"
#include "core/protocol/messages.h"

namespace rafter {

// Roughly how long all rounds of a resolved case take, with its data and verification.
double expectedCaseSeconds(const Workload& workload, const std::shared_ptr<const Device>& device,
                           const MeasureOptions& options, const AnalysisOptions& analysis);

// What is still expected, corrected by how the expectation has held so far.
double secondsLeft(double expectedInAll, double expectedOfDone, double elapsedSeconds);

std::string roughDuration(double seconds); // "40 s", "3 min", "2.5 h"

} // namespace rafter
