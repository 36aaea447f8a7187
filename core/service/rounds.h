#pragma once

#include "core/protocol/messages.h"
#include <cmath>

// A machine's speed drifts from second to second, which no spread within one timing shows. So each
// case is timed in several rounds, in turns with those that it will be compared with. Private to
// this folder.
namespace rafter {

// Groups the indices of the cases by shared baseline. Groups are in the order of their first case.
std::vector<std::vector<std::size_t>> groupsToInterleave(const std::vector<Workload>& cases,
                                                         const Recipe& baseline);

class Rounds {
public:
    Rounds(Workload workload, const MeasureOptions& options, bool repeats);

    const Workload& workload() const { return m_workload; }
    bool wantsAnother() const;
    bool hasAny() const { return !m_results.empty(); }
    bool hasTime() const { return hasAny() && m_results.back().timing; }

    MeasureOptions nextOptions() const;
    void add(MeasureReply reply, double elapsedSeconds);

    // The median undisturbed round, with the drift between rounds. If a round failed, its result is
    // returned.
    Result merged() const;
    std::vector<TraceEvent> takeTrace() { return std::move(m_trace); }

private:
    std::vector<const Result*> cleanByTime() const;

    Workload m_workload;
    MeasureOptions m_options;
    bool m_repeats;
    std::vector<Result> m_results;
    std::vector<TraceEvent> m_trace;
    double m_quickestRoundSeconds = HUGE_VAL;
};

} // namespace rafter
