#include "gpu/rules/rotation.h"

#include "core/base/units.h"
#include "core/worker/memory_budget.h"
#include "core/workload/stages.h"

#include <algorithm>

namespace rafter::gpu {
namespace {

constexpr std::int64_t mostSets = 256;
constexpr std::int64_t mostRotatedBytes = 4'000'000'000;
// Libraries load kernels, and graphs are built, after the tensors are allocated.
constexpr std::int64_t reservedBytes = 256'000'000;
// Below this a stage's time is mostly its launch, and a sample short enough to sweep for would add
// more error than the cache takes away.
constexpr double latencyBoundBytes = 1e6;

} // namespace

bool DeviceRotation::sweepsFor(double movedBytes) const {
    return sweepsCache ||
           (movedBytes >= latencyBoundBytes && movedBytes < static_cast<double>(leastColdBytes));
}

DeviceRotation planDeviceRotation(const MemoryNeed& need, CacheMode cache, std::int64_t l2Bytes,
                                  std::int64_t freeBytes) {
    const std::int64_t fixedBytes = need.sharedBytes + reservedBytes;
    requireMemory(static_cast<double>(need.setBytes + fixedBytes), freeBytes, "the GPU's memory");
    if (cache == CacheMode::Warm)
        return {};

    const std::int64_t setBytes = std::max<std::int64_t>(need.setBytes, 1);
    const std::int64_t touched =
        need.stageBytes > 0 ? std::min(need.stageBytes, setBytes) : setBytes;
    // Twice the cache must pass through it before a set comes round again, in a stage timed alone
    // too.
    const std::int64_t wanted = ceilDiv(2 * l2Bytes, touched) + 1;
    const std::int64_t affordable = std::min(freeBytes - fixedBytes, mostRotatedBytes) / setBytes;
    const std::int64_t sets = std::max<std::int64_t>(std::min({wanted, affordable, mostSets}), 1);
    return {.sets = static_cast<int>(sets),
            .sweepsCache = sets * setBytes < 2 * l2Bytes || (sets == mostSets && wanted > sets),
            .leastColdBytes = ceilDiv(2 * l2Bytes, sets)};
}

std::int64_t lightestStageBytes(const Workload& workload) {
    const std::vector<Stage> stages = expandStages(workload);
    double lightest = totalBytes(stages);
    for (const Stage& stage : stages) {
        if (stage.bytes >= latencyBoundBytes)
            lightest = std::min(lightest, stage.bytes);
    }
    return static_cast<std::int64_t>(std::min(lightest, 1e18));
}

} // namespace rafter::gpu
