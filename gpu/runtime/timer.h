#pragma once

#include "core/worker/harness.h"
#include "gpu/rules/rotation.h"
#include "gpu/runtime/gpu.h"

namespace rafter::gpu {

enum class Launches { Graph, Plain };

// Bursts rests between samples. Without rests, an H100 reaches its power limit within 0.1 s, and a
// time then depends on what ran before.
enum class Load { Bursts, Sustained };

// Times with device events around the replay of a graph, so the host's launch cost stays out. Where
// steps cannot be captured it launches them plainly. It needs no access to performance counters.
class GpuTimer : public Timer {
public:
    explicit GpuTimer(const Gpu& gpu, const DeviceRotation& rotation = {},
                      Launches launches = Launches::Graph, Load load = Load::Bursts)
        : m_gpu(gpu), m_rotation(rotation), m_launches(launches), m_load(load) {}

    Sampler sampler(std::span<const Step> steps, std::int64_t calls, int sets) override;
    std::function<void()> callAsTimed(std::span<const Step> steps) override;
    ClockReading clock() override { return m_clock; }
    bool wasShared() override;

    bool launchedPlainly() const { return m_launchedPlainly; }

private:
    class Replay;

    const Gpu& m_gpu;
    DeviceRotation m_rotation;
    Launches m_launches;
    Load m_load;
    bool m_launchedPlainly = false;
    ClockReading m_clock;
};

SamplingPolicy gpuSamplingPolicy();

} // namespace rafter::gpu
