#pragma once

#include "core/model/device.h"

namespace rafter {

// The processor, as far as this process may use it.
struct Machine {
    Device device; // without precisions or roofs; its caches are those of the cores in use
    int threads = 1;
    bool pinned = false;
    double baseHertz = 0; // a clock well below this one is throttled

    double lastLevelCacheBytes() const;
};

// The first call sets the number of OpenMP threads and pins them: one a physical core, within the
// affinity mask and the cgroup's quota. OMP_NUM_THREADS and OMP_PROC_BIND override either.
const Machine& hostMachine();

// The present clock of the calling thread's core, from a chain of dependent additions.
double measureClockHertz();

class ContentionMeter {
public:
    ContentionMeter();

    // The part of the time since construction that our threads were ready but kept off their cores.
    double share() const;

private:
    double m_startSeconds;
    double m_waitedSeconds;
};

} // namespace rafter
