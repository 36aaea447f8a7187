#include "core/runner/resume.h"
#include "core/workload/words.h"

namespace rafter {

namespace {

bool continuesRun(const RunInfo& next, const RunInfo& earlier) {
    return earlier.kind == RunKind::Measured && earlier.deviceId == next.deviceId &&
           timedAlike(earlier, next);
}

} // namespace

EarlierResults resultsToReuse(const std::vector<Run>& runs, const RunInfo& next) {
    EarlierResults reusable;
    for (const Run& run : runs) {
        if (!continuesRun(next, run.info))
            continue;
        const auto info = std::make_shared<const RunInfo>(run.info);
        for (const auto& result : run.results) {
            if (result->status == Status::Ok || result->status == Status::Unsupported)
                reusable[toWords(result->workload)] = {result, info};
            else if (result->status != Status::Cancelled)
                reusable.erase(toWords(result->workload));
        }
    }
    return reusable;
}

} // namespace rafter
