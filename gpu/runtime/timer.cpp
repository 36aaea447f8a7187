#include "gpu/runtime/timer.h"

#include "core/base/units.h"
#include "gpu/kernels/idle.h"
#include "gpu/runtime/graph.h"

#include <algorithm>
#include <array>

namespace rafter::gpu {

constexpr double longestRestSeconds = 0.05;

// The next sample is always queued before this one is awaited. An idle device would record the
// start event at once, and then count the time that the host takes to launch.
class GpuTimer::Replay {
public:
    Replay(GpuTimer& timer, std::span<const Step> steps, std::int64_t calls, int sets, bool sweeps)
        : m_timer(timer), m_gpu(timer.m_gpu), m_steps(steps.begin(), steps.end()), m_calls(calls),
          m_sets(sets), m_sweeps(sweeps) {
        if (timer.m_launches == Launches::Graph)
            m_graph = instantiateGraph(captureGraph(m_gpu, [this] { launchPlainly(); }));
        timer.m_launchedPlainly = timer.m_launchedPlainly || !m_graph;
        launchCalls();
        enqueueSample(m_intervals[m_next]);
    }
    Replay(const Replay&) = delete;
    Replay& operator=(const Replay&) = delete;

    ~Replay() {
        m_timer.m_clock = m_gpu.nvml().readClock(); // under the load of the sample in flight
        m_timer.m_clock.ratedHertz = m_gpu.device().clockHertz;
        cudaStreamSynchronize(m_gpu.stream());
    }

    double takeSample() {
        const Interval& awaited = m_intervals[m_next];
        m_next = 1 - m_next;
        enqueueSample(m_intervals[m_next]);
        check(cudaEventSynchronize(awaited.stop.get()), "cudaEventSynchronize");
        float milliseconds = 0;
        check(cudaEventElapsedTime(&milliseconds, awaited.start.get(), awaited.stop.get()),
              "cudaEventElapsedTime");
        if (m_timer.m_load == Load::Bursts)
            m_restSeconds = std::min(milliseconds * 1e-3, longestRestSeconds);
        return milliseconds * 1e-3 / m_calls;
    }

private:
    struct Interval {
        Event start = makeEvent();
        Event stop = makeEvent();
    };

    void launchPlainly() const {
        for (std::int64_t call = 0; call < m_calls; ++call) {
            for (const Step& step : m_steps)
                step.run(static_cast<int>(call % m_sets));
        }
    }

    void launchCalls() const {
        if (m_graph)
            check(cudaGraphLaunch(m_graph.get(), m_gpu.stream()), "cudaGraphLaunch");
        else
            launchPlainly();
    }

    void enqueueSample(const Interval& interval) const {
        if (m_restSeconds > 0)
            launchIdle(m_gpu.queue(), m_restSeconds);
        if (m_sweeps)
            m_gpu.sweepCache();
        check(cudaEventRecord(interval.start.get(), m_gpu.stream()), "cudaEventRecord");
        launchCalls();
        check(cudaEventRecord(interval.stop.get(), m_gpu.stream()), "cudaEventRecord");
    }

    GpuTimer& m_timer;
    const Gpu& m_gpu;
    std::vector<Step> m_steps;
    std::int64_t m_calls;
    int m_sets;
    bool m_sweeps;
    ExecutableGraph m_graph;
    std::array<Interval, 2> m_intervals;
    int m_next = 0;
    double m_restSeconds = 0;
};

Sampler GpuTimer::sampler(std::span<const Step> steps, std::int64_t calls, int sets) {
    double bytes = 0;
    for (const Step& step : steps)
        bytes += step.bytes;
    const bool sweeps = m_rotation.sweepsFor(bytes);
    // After a sweep only the first pass over the sets is cold.
    const std::int64_t replayed = sweeps ? sets : roundUp(calls, sets);
    const auto replay = std::make_shared<Replay>(*this, steps, replayed, sets, sweeps);
    return [replay] { return replay->takeSample(); };
}

std::function<void()> GpuTimer::callAsTimed(std::span<const Step> steps) {
    if (m_launches == Launches::Plain)
        return plainCall(steps);
    const std::shared_ptr<CUgraphExec_st> graph =
        instantiateGraph(captureGraph(m_gpu, plainCall(steps)));
    // Work that went to another stream must end before the buffers are poisoned.
    check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    if (!graph && !m_launchedPlainly)
        throw std::runtime_error("the timed graph could not be captured again to verify it");
    if (!graph)
        return plainCall(steps);
    return [this, graph] {
        check(cudaGraphLaunch(graph.get(), m_gpu.stream()), "cudaGraphLaunch");
        m_gpu.synchronize();
    };
}

// Not by NVML, whose samples by process marked every time as shared in a container on an H100.
bool GpuTimer::wasShared() {
    constexpr double watchSeconds = 0.01;
    constexpr float mostLostShare = 0.1F;
    const DeviceMemory answer = allocateOnDevice(sizeof(float));
    launchIdle(m_gpu.queue(), watchSeconds, static_cast<float*>(answer.get()));
    float lostShare = 0;
    m_gpu.download(std::as_writable_bytes(std::span(&lostShare, 1)), answer.get());
    return lostShare > mostLostShare;
}

SamplingPolicy gpuSamplingPolicy() {
    // A replay's start costs a few microseconds, which two milliseconds make negligible.
    return {.sampleSeconds = 2e-3, .maxCallsPerSample = 512};
}

} // namespace rafter::gpu
