#include "gpu/runtime/trace.h"

#include "core/base/error.h"
#include "core/workload/words.h"
#include "gpu/rules/trace_timeline.h"
#include "gpu/runtime/activity.h"

#include <fmt/format.h>
#ifdef RAFTER_HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

#include <algorithm>
#include <chrono>
#include <future>

namespace rafter::gpu {
namespace {

void inNvtxRange([[maybe_unused]] const std::string& name, const std::function<void()>& action) {
#ifdef RAFTER_HAVE_NVTX
    nvtxRangePushA(name.c_str());
    const std::shared_ptr<void> pop(nullptr, [](void*) { nvtxRangePop(); });
#endif
    action();
}

// Keeps the stream waiting while work is queued, so that the device never waits for a launch. The
// wait has a limit, because a library may synchronize, and a full queue blocks the host.
class StreamHold {
public:
    explicit StreamHold(const Gpu& gpu) : m_stream(gpu.stream()) {
        const cudaHostFn_t wait = [](void* released) {
            static_cast<std::future<void>*>(released)->wait_for(std::chrono::milliseconds(100));
        };
        check(cudaLaunchHostFunc(m_stream, wait, &m_released), "cudaLaunchHostFunc");
    }
    StreamHold(const StreamHold&) = delete;
    StreamHold& operator=(const StreamHold&) = delete;

    ~StreamHold() {
        m_release.set_value();
        cudaStreamSynchronize(m_stream);
    }

private:
    cudaStream_t m_stream;
    std::promise<void> m_release;
    std::future<void> m_released = m_release.get_future();
};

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
        std::vector<Event> marks(1 + tracedCalls * m_prepared.steps.size());
        std::ranges::generate(marks, makeEvent);
        std::size_t next = 0;
        runCalls([&] {
            check(cudaEventRecord(marks[next++].get(), m_gpu.stream()), "cudaEventRecord");
        });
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

    // Calls `mark` before the first step, and after each.
    void runCalls(const std::function<void()>& mark) const {
        std::optional<StreamHold> hold(std::in_place, m_gpu);
        mark();
        for (int call = 0; call < tracedCalls; ++call) {
            inNvtxRange(m_label, [&] {
                for (const Step& step : m_prepared.steps) {
                    inNvtxRange(step.stage, [&] { step.run((call + 1) % m_prepared.sets); });
                    mark();
                }
            });
        }
        hold.reset();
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

} // namespace rafter::gpu
