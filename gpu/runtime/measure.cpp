#include "gpu/runtime/measure.h"

namespace rafter {

Result measureOnGpu(const Workload& workload, PreparedCase prepared, const Buffers& buffers,
                    const MeasureOptions& options, std::vector<TraceEvent>&, Launches launches) {
    prepared.sets = buffers.rotation().sets;
    prepared.setBytes = buffers.need().setBytes;
    GpuTimer timer(buffers.gpu(), buffers.rotation().sweepsCache, launches);
    return measureCase(workload, prepared, timer, options, gpuSamplingPolicy());
}

} // namespace rafter
