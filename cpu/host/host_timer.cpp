#include "cpu/host/host_timer.h"

#include "core/workload/words.h"
#include "cpu/host/disturbance.h"
#include "cpu/host/machine.h"

#include <algorithm>

namespace rafter::cpu {

Sampler HostTimer::sampler(std::span<const Step> steps, std::int64_t calls, int sets) {
    // One stage touches only a part of each set, and all those parts might fit in the cache,
    // however large a set is.
    const bool evicts = m_cache == CacheMode::Cold && steps.size() < m_prepared.steps.size();
    if (evicts) {
        // An eviction takes far longer than a short stage, so a sample waits for one at most.
        calls = std::min<std::int64_t>(calls, sets);
        m_evict();
    }
    m_nextSet %= sets;
    return [this, steps, calls, sets, evicts] {
        double seconds = 0;
        double start = steadySeconds();
        for (std::int64_t call = 0; call < calls; ++call) {
            for (const Step& step : steps)
                step.run(m_nextSet);
            if (++m_nextSet < sets)
                continue;
            m_nextSet = 0;
            if (evicts) {
                seconds += steadySeconds() - start;
                m_evict();
                start = steadySeconds();
            }
        }
        return (seconds + steadySeconds() - start) / static_cast<double>(calls);
    };
}

ClockReading HostTimer::clock() {
    return {measureClockHertz(), hostMachine().baseHertz};
}

std::vector<TraceEvent> traceStages(const Workload& workload, const PreparedCase& prepared) {
    const auto stages = stagesOf(prepared.steps);
    std::vector<TraceEvent> events;
    std::vector<double> marks(stages.size() + 1);
    const double origin = steadySeconds();
    for (int call = 0; call < tracedCalls; ++call) {
        marks[0] = steadySeconds();
        for (std::size_t index = 0; index < stages.size(); ++index) {
            for (const Step& step : stages[index])
                step.run((call + 1) % prepared.sets);
            marks[index + 1] = steadySeconds();
        }
        events.push_back(
            {labelOf(workload), "workload", marks[0] - origin, marks.back() - marks[0]});
        for (std::size_t index = 0; index < stages.size(); ++index) {
            events.push_back({stages[index].front().stage, "stage", marks[index] - origin,
                              marks[index + 1] - marks[index]});
        }
    }
    return events;
}

} // namespace rafter::cpu
