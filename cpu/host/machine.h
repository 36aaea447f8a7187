#pragma once

#include "core/device/device.h"

namespace rafter::cpu {

// The processor, as far as this process may use it.
struct HostMachine {
    Device device; // without precisions or roofs; its caches are those of the cores in use
    int threads = 1;
    bool pinned = false;
    double baseHertz = 0; // a clock well below this one is throttled

    double lastLevelCacheBytes() const;
};

// The first call sets the number of OpenMP threads and pins them: one for each physical core,
// within the affinity mask and the cgroup's quota. OMP_NUM_THREADS and OMP_PROC_BIND override
// either.
const HostMachine& hostMachine();

} // namespace rafter::cpu
