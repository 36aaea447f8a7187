#pragma once

#include "core/protocol/messages.h"

#include <span>

namespace rafter::gpu {

struct StageLaunches {
    std::string name;
    std::size_t count = 0;
};

// Puts "stage" and "workload" events over the intervals of whole calls, each of which launches
// `stages` in order. Throws Unsupported if the intervals do not add up to that.
std::vector<TraceEvent> enclosingEvents(const std::string& label,
                                        std::span<const StageLaunches> stages,
                                        std::span<const TraceEvent> intervals);

} // namespace rafter::gpu
