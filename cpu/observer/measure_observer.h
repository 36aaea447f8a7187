#pragma once

#include "cpu/observer/cpu_observer.h"

namespace rafter::cpu {

// Verifies and times one training step: observe, qparams and, if asked for, fake_quantize.
Result measureObserverOnCpu(const Workload& workload, const MeasureOptions& options,
                            std::vector<TraceEvent>& trace);

// Answers one of a series of requests. `running` carries the state between them.
Observation observeOnCpu(std::optional<CpuObserver>& running, const ObserveRequest& request,
                         std::span<const std::byte> batch);

} // namespace rafter::cpu
