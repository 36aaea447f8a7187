#pragma once

#include "core/worker/harness.h"
#include "cpu/host/disturbance.h"
#include "cpu/host/pages.h"
#include "cpu/host/probe.h"

// A timer for synchronous steps, which have finished when they return.
namespace rafter::cpu {

class HostTimer : public Timer {
public:
    HostTimer(const PreparedCase& prepared, CacheMode cache,
              std::function<void()> evict = evictCaches)
        : m_prepared(prepared), m_cache(cache), m_evict(std::move(evict)) {}

    Sampler sampler(std::span<const Step> steps, std::int64_t calls, int sets) override;
    ClockReading clock() override;
    double lostSeconds() override { return m_contention.lostSeconds(); }
    std::map<std::string, double> probe() override { return probeMachine(); }

private:
    const PreparedCase& m_prepared;
    CacheMode m_cache;
    std::function<void()> m_evict;
    int m_nextSet = 0;
    ContentionMeter m_contention;
};

// Runs a few more calls, and returns a "workload" event for each, with its "stage" events.
std::vector<TraceEvent> traceStages(const Workload& workload, const PreparedCase& prepared);

} // namespace rafter::cpu
