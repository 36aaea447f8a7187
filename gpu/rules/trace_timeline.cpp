#include "gpu/rules/trace_timeline.h"

#include "core/base/error.h"

#include <algorithm>

namespace rafter::gpu {
namespace {

TraceEvent spanning(const std::string& name, const char* category,
                    std::span<const TraceEvent> inner) {
    double end = 0;
    for (const TraceEvent& event : inner)
        end = std::max(end, event.startSeconds + event.durationSeconds);
    return {name, category, inner.front().startSeconds, end - inner.front().startSeconds};
}

} // namespace

std::vector<TraceEvent> enclosingEvents(const std::string& label,
                                        std::span<const StageLaunches> stages,
                                        std::span<const TraceEvent> intervals) {
    std::size_t perCall = 0;
    for (const StageLaunches& stage : stages)
        perCall += stage.count;
    if (perCall == 0 || intervals.size() % perCall != 0)
        throw Unsupported("the kernels differ from one call to the next");
    std::vector<TraceEvent> events;
    while (!intervals.empty()) {
        events.push_back(spanning(label, "workload", intervals.first(perCall)));
        for (const StageLaunches& stage : stages) {
            if (stage.count > 0)
                events.push_back(spanning(stage.name, "stage", intervals.first(stage.count)));
            intervals = intervals.subspan(stage.count);
        }
    }
    return events;
}

} // namespace rafter::gpu
