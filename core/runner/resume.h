#pragma once

#include "core/protocol/result.h"

#include <unordered_map>

namespace rafter {

struct EarlierResult {
    std::shared_ptr<const Result> result;
    std::shared_ptr<const RunInfo> run;
};
using EarlierResults = std::unordered_map<std::string, EarlierResult>; // by canonical words

// Those that can stand in for the next run's: of the same device, threads, cache mode and timing
// mode, and not since found wrong or failed.
EarlierResults resultsToReuse(const std::vector<Run>& runs, const RunInfo& next);

} // namespace rafter
