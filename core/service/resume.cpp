#include "core/service/resume.h"

#include "core/base/text.h"
#include "core/runner/target.h"
#include "core/workload/words.h"

namespace rafter {

std::string resumeKey(Workload workload) {
    workload.provider = lowerCase(workload.provider);
    return toWords(workload);
}

ReusableResults resultsToReuse(std::span<const Run> runs, const RunInfo& next,
                               const Names& providers) {
    ReusableResults reusable;
    for (const Run& run : runs) {
        if (run.info.kind != RunKind::Measured || run.info.deviceId != next.deviceId ||
            !timedAlike(run.info, next))
            continue;
        const auto info = std::make_shared<const RunInfo>(run.info);
        for (const auto& result : run.results) {
            const bool isOwn = providers.empty() || result->provider.empty()
                                   ? isSameSource(run.info.source, next.source)
                                   : isAmongProviders(result->provider, providers);
            // A failure that names no provider may have been this one's.
            if ((isBroken(result->status) && (isOwn || result->provider.empty())) ||
                (isOwn && result->timing && result->timing->disturbed))
                reusable.erase(resumeKey(result->workload));
            else if (isOwn && result->status != Status::Cancelled)
                reusable[resumeKey(result->workload)] = {result, info};
        }
    }
    return reusable;
}

} // namespace rafter
