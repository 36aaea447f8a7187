#pragma once

#include "core/analysis/row.h"
#include "core/protocol/messages.h"

namespace rafter {

// Roughly how long all rounds of a resolved case take, with its data and verification.
double expectedCaseSeconds(const Workload& workload, const std::shared_ptr<const Device>& device,
                           const MeasureOptions& options, const AnalysisOptions& analysis);

// The expected time that remains, scaled by how the actual time has compared with the expected so
// far.
double secondsLeft(double expectedInAll, double expectedOfDone, double elapsedSeconds);

std::string roughDuration(double seconds); // "40 s", "3 min", "2.5 h"

} // namespace rafter
