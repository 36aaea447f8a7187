#pragma once

#include "core/protocol/result.h"

#include <span>
#include <unordered_map>

namespace rafter {

using ReusableResults = std::unordered_map<std::string, Measurement>; // by resumeKey

std::string resumeKey(Workload workload);

// The results that can stand in for the next run's: of the same device, threads, cache mode and
// timing mode, by one of the `providers` that its worker lists, and not since found wrong,
// failed or disturbed. Where the result or the worker names no provider, only the same target's
// results count.
ReusableResults resultsToReuse(std::span<const Run> runs, const RunInfo& next,
                               const Names& providers);

} // namespace rafter
