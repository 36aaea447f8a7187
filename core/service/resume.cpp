#include "core/service/resume.h"

#include "core/runner/target.h"
#include "core/workload/words.h"

namespace rafter {

ReusableResults resultsToReuse(std::span<const Run> runs, const RunInfo& next,
                               const Names& providers) {
    ReusableResults reusable;
    for (const Run& run : runs) {
        if (run.info.kind != RunKind::Measured || run.info.deviceId != next.deviceId ||
            !timedAlike(run.info, next))
            continue;
        const auto info = std::make_shared<const RunInfo>(run.info);
        for (const auto& result : run.results) {
            if (providers.empty() || result->provider.empty()
                    ? !isSameSource(run.info.source, next.source)
                    : !isAmongProviders(result->provider, providers))
                continue;
            if (result->status == Status::Ok || result->status == Status::Unsupported)
                reusable[toWords(result->workload)] = {result, info};
            else if (result->status != Status::Cancelled)
                reusable.erase(toWords(result->workload));
        }
    }
    return reusable;
}

} // namespace rafter
