#pragma once

#include "gpu/runtime/buffers.h"
#include "gpu/runtime/timer.h"

namespace rafter::gpu {

// Verifies and times a case whose steps put their work on the Gpu's stream, and traces it if asked.
// It fills in the sets and the memory figures, and the kernel of each step that names none.
Result measureOnGpu(const Workload& workload, PreparedCase prepared, const Buffers& buffers,
                    const MeasureOptions& options, std::vector<TraceEvent>& trace,
                    Launches launches = Launches::Graph);

} // namespace rafter::gpu
