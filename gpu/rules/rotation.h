#pragma once

#include "core/protocol/messages.h"

namespace rafter::gpu {

struct MemoryNeed {
    std::int64_t setBytes = 0;    // one copy of every tensor of a call
    std::int64_t sharedBytes = 0; // workspace, and what only the preparation reads
    std::int64_t stageBytes = 0;  // what the lightest stage touches of a set; 0 for all of it
};

// How timing keeps the cache cold: by cycling over copies of a call's tensors.
struct DeviceRotation {
    int sets = 1;
    // The sets are too small to evict each other, so L2 is swept before each pass over them.
    bool sweepsCache = false;
    // The bytes that a step must move in each set to evict its own data from L2. Memory may allow
    // too few sets for a light stage to reach this.
    std::int64_t leastColdBytes = 0;

    bool sweepsFor(double movedBytes) const;
};

// Throws Unsupported if even one set does not fit.
DeviceRotation planDeviceRotation(const MemoryNeed& need, CacheMode cache, std::int64_t l2Bytes,
                                  std::int64_t freeBytes);

// The traffic of a workload's lightest stage, leaving aside those too small for the cache to
// matter.
std::int64_t lightestStageBytes(const Workload& workload);

} // namespace rafter::gpu
