#pragma once

#include "core/protocol/messages.h"
#include "gpu/runtime/gpu.h"

namespace rafter::gpu {

// Verifies and times one training step: observe, qparams and, if asked for, fake_quantize.
Result measureObserverOnGpu(const Gpu& gpu, const Workload& workload, const MeasureOptions& options,
                            std::vector<TraceEvent>& trace);

// Answers a series of requests, and keeps the state on the device between them.
class GpuObserver {
public:
    Observation observe(const Gpu& gpu, const ObserveRequest& request,
                        std::span<const std::byte> batch);

private:
    ObserverSpec m_observer;
    DeviceMemory m_state;
};

} // namespace rafter::gpu
