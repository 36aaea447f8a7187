#pragma once

#include "core/worker/harness.h"
#include "gpu/rules/rotation.h"
#include "gpu/runtime/gpu.h"

namespace rafter::gpu {

enum class Launches { Graph, Plain };

// Times with device events around the replay of a graph, so the host's launch cost stays out. Where
// steps cannot be captured it launches them plainly. It needs no access to performance counters.
class GpuTimer : public Timer {
public:
    explicit GpuTimer(const Gpu& gpu, const DeviceRotation& rotation = {},
                      Launches launches = Launches::Graph)
        : m_gpu(gpu), m_rotation(rotation), m_launches(launches) {}

    Sampler sampler(std::span<const Step> steps, std::int64_t calls, int sets) override;
    std::function<void()> callAsTimed(std::span<const Step> steps) override;
    ClockReading clock() override { return m_clock; }
    bool wasShared() override { return m_gpu.nvml().wasSharedSince(m_start); }

    bool launchedPlainly() const { return m_launchedPlainly; }

private:
    class Replay;

    const Gpu& m_gpu;
    DeviceRotation m_rotation;
    Launches m_launches;
    bool m_launchedPlainly = false;
    ClockReading m_clock;
    std::chrono::system_clock::time_point m_start = std::chrono::system_clock::now();
};

SamplingPolicy gpuSamplingPolicy();

} // namespace rafter::gpu
