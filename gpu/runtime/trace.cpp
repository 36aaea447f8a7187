#include "gpu/runtime/trace.h"

#include "core/base/error.h"
#include "core/workload/words.h"
#include "gpu/rules/trace_events.h"
#include "gpu/runtime/activity.h"

#include <fmt/format.h>
#ifdef RAFTER_HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace rafter {
namespace {

void inNvtxRange([[maybe_unused]] const std::string& name, const std::function<void()>& action) {
#ifdef RAFTER_HAVE_NVTX
    nvtxRangePushA(name.c_str());
    const std::shared_ptr<void> pop(nullptr, [](void*) { nvtxRangePop(); });
#endif
    action();
}

class Tracer {
public:
    Tracer(const Gpu& gpu, const Workload& workload, const PreparedCase& prepared)
        : m_gpu(gpu), m_label(labelOf(workload)), m_prepared(prepared) {}

    // One stream runs kernels in order, so counting each step's tells whose they are.
    std::vector<TraceEvent> kernels() const {
        ActivityRecorder recorder;
        std::vector<StageLaunches> stages;
        for (const Step& step : m_prepared.steps) {
            step.run(0);
            m_gpu.synchronize();
            count(stages, step, recorder.take().size());
        }
        runCalls([] {});
        const std::vector<TraceEvent> kernels = recorder.take();
        std::vector<TraceEvent> events = enclosingEvents(m_label, stages, kernels);
        events.insert(events.end(), kernels.begin(), kernels.end());
        return events;
    }

    std::vector<TraceEvent> stagesAlone() const {
        std::vector<Event> marks;
        const auto mark = [&] {
            marks.push_back(makeEvent());
            check(cudaEventRecord(marks.back().get(), m_gpu.stream()), "cudaEventRecord");
        };
        mark();
        runCalls(mark);
        std::vector<TraceEvent> intervals;
        double start = 0;
        for (std::size_t index = 1; index < marks.size(); ++index) {
            float milliseconds = 0;
            check(cudaEventElapsedTime(&milliseconds, marks.front().get(), marks[index].get()),
                  "cudaEventElapsedTime");
            intervals.push_back(
                {.startSeconds = start, .durationSeconds = milliseconds * 1e-3 - start});
            start = milliseconds * 1e-3;
        }
        std::vector<StageLaunches> stages;
        for (const Step& step : m_prepared.steps)
            count(stages, step, 1);
        return enclosingEvents(m_label, stages, intervals);
    }

private:
    static void count(std::vector<StageLaunches>& stages, const Step& step, std::size_t launches) {
        if (stages.empty() || stages.back().name != step.stage)
            stages.push_back({step.stage});
        stages.back().count += launches;
    }

    void runCalls(const std::function<void()>& afterStep) const {
        for (int call = 0; call < tracedCalls; ++call) {
            inNvtxRange(m_label, [&] {
                for (const Step& step : m_prepared.steps) {
                    inNvtxRange(step.stage, [&] { step.run((call + 1) % m_prepared.sets); });
                    afterStep();
                }
            });
        }
        m_gpu.synchronize();
    }

    const Gpu& m_gpu;
    std::string m_label;
    const PreparedCase& m_prepared;
};

} // namespace

std::vector<TraceEvent> traceOnGpu(const Gpu& gpu, const Workload& workload,
                                   const PreparedCase& prepared,
                                   std::vector<std::string>& warnings) {
    const Tracer tracer(gpu, workload, prepared);
    try {
        return tracer.kernels();
    } catch (const Unsupported& reason) {
        warnings.push_back(fmt::format("The trace has stages but no kernels: {}.", reason.what()));
    }
    return tracer.stagesAlone();
}

} // namespace rafter
