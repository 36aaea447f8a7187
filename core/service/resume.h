#pragma once

#include "core/protocol/result.h"

#include <span>
#include <unordered_map>

namespace rafter {

using ReusableResults = std::unordered_map<std::string, Measurement>; // by resumeKey

std::string resumeKey(Workload workload);

// The results that the next run need not measure again. They have the same device, threads, cache
// mode and timing mode, come from one of the `providers` that its worker lists, and have not since
// been found wrong, failed or disturbed. If the result or the worker names no provider, only the
// same target's results count.
ReusableResults resultsToReuse(std::span<const Run> runs, const RunInfo& next,
                               const Names& providers);

} // namespace rafter
