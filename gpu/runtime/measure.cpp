#include "gpu/runtime/measure.h"

#include "core/workload/stages.h"
#include "gpu/runtime/launched_kernels.h"
#include "gpu/runtime/trace.h"

#include <algorithm>

namespace rafter::gpu {

Result measureOnGpu(const Workload& workload, PreparedCase prepared, const Buffers& buffers,
                    const MeasureOptions& options, std::vector<TraceEvent>& trace,
                    Launches launches) {
    const Gpu& gpu = buffers.gpu();
    prepared.sets = buffers.rotation().sets;
    prepared.setBytes = buffers.need().setBytes;
    for (Step& step : prepared.steps) {
        if (step.kernel.empty())
            step.kernel = kernelNames(gpu, [&] { step.run(0); });
    }
    // Steps that the model may not have give their own bytes.
    for (const Stage& stage : expandStages(workload)) {
        const auto first = std::ranges::find(prepared.steps, stage.name, &Step::stage);
        if (first != prepared.steps.end() && first->bytes == 0)
            first->bytes = stage.bytes;
    }

    GpuTimer timer(gpu, buffers.rotation(), launches,
                   options.sustained ? Load::Sustained : Load::Bursts);
    Result result = measureCase(workload, prepared, timer, options, gpuSamplingPolicy());
    if (result.status != Status::Ok)
        return result;
    if (timer.launchedPlainly()) {
        result.warnings.emplace_back(
            "This case cannot be replayed as a graph, so a short call's time "
            "includes the host's cost of launching it.");
    }
    if (options.trace)
        trace = traceOnGpu(gpu, workload, prepared, result.warnings);
    return result;
}

} // namespace rafter::gpu
