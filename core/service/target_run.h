#pragma once

#include "core/service/measure.h"

namespace rafter {

// One target's part of a measurement. Private to this folder.

// What the targets of one order share.
struct SharedMeasuring {
    const MeasureOrder& order;
    const Context& context;
    SessionData before; // the session when the order came; empty if there is none
    std::optional<Recipe> baseline;
    std::vector<Workload> workloads; // the entries' and then the shapes'

    std::mutex mutex; // guards the next two, and keeps reports of progress in order
    std::size_t casesDone = 0;
    std::size_t caseCount = 0;
};

// Throws if the target's worker does not start.
MeasuredRun measureOnTarget(const Target& target, SharedMeasuring& shared);

} // namespace rafter
