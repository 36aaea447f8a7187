#pragma once

#include "core/worker/harness.h"
#include "gpu/runtime/gpu.h"

namespace rafter::gpu {

// Traces a few more calls, after the timing and inside NVTX ranges: the device's kernels under
// their stage and workload. Without CUPTI it gives only the stages, from device events, and a
// warning.
std::vector<TraceEvent> traceOnGpu(const Gpu& gpu, const Workload& workload,
                                   const PreparedCase& prepared,
                                   std::vector<std::string>& warnings);

} // namespace rafter::gpu
