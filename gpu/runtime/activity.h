#pragma once

#include "core/protocol/messages.h"

namespace rafter::gpu {

// Records through CUPTI what the device runs, for as long as it lives. One at a time. The library
// is loaded only now, so nothing else depends on it.
class ActivityRecorder {
public:
    // Throws Unsupported, with the reason, if CUPTI is missing or another profiler has it.
    ActivityRecorder();
    ActivityRecorder(const ActivityRecorder&) = delete;
    ActivityRecorder& operator=(const ActivityRecorder&) = delete;
    ~ActivityRecorder();

    // The kernels, copies and fills since the last call, in order, as "kernel" events that count
    // from the first. Synchronize before. Throws Unsupported if records were lost.
    std::vector<TraceEvent> take();
};

} // namespace rafter::gpu
