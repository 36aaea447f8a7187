#include "core/io/read/torch/broken_events.h"

#include "core/base/units.h"
#include "core/io/read/kernel_names.h"
#include "core/io/read/omissions.h"

#include <algorithm>
#include <limits>

namespace rafter {
namespace {

// The profiler gives start 0 to an event that it could not time.
double earliestTrueStart(const TraceEvents& events) {
    constexpr double hourMicroseconds = 3.6e9; // far more than two clocks ever disagree
    const auto& host = events.launches.empty() ? events.operators : events.launches;
    return host.empty() ? std::numeric_limits<double>::lowest()
                        : std::ranges::min(host, {}, &HostInstant::time).time - hourMicroseconds;
}

// A stream runs its events in order. With programmatic dependent launch the next may start early,
// but it does not end long before. The branches of one graph may all be shown on one stream.
bool outlastsNext(const GpuEvent& event, const GpuEvent& next) {
    constexpr double slackMicroseconds = 50;
    const double overhang = event.duration - (next.start - event.start) - next.duration;
    return event.launchId() != next.launchId() &&
           overhang > std::max(slackMicroseconds, event.duration / 2);
}

} // namespace

void markBrokenEvents(TraceEvents& events, std::vector<std::string>& notes) {
    Omissions broken;
    const double earliest = earliestTrueStart(events);
    std::map<std::pair<std::int32_t, std::int32_t>, GpuEvent*> lastOfStream;
    for (GpuEvent& event : events.gpuEvents) {
        if ((event.start == 0 && event.duration == 0) || event.start < earliest) {
            event.isBroken = true;
            broken.add("the profiler recorded no valid time. A call that launched such an "
                       "event is left out of its row.",
                       shortKernelName(events.kernelNames[event.name]));
            continue;
        }
        if (!event.isKernel || event.stream < 0)
            continue;
        GpuEvent*& last = lastOfStream[{event.device, event.stream}];
        if (last && outlastsNext(*last, event)) {
            last->isBroken = true;
            broken.add("later kernels of the same stream ran within the recorded time, so it is "
                       "corrupt. The true time counts as idle.",
                       formatSeconds(last->duration / microsecondsPerSecond) + " of " +
                           shortKernelName(events.kernelNames[last->name]));
        }
        last = &event;
    }
    broken.appendTo(notes, "GPU event", "GPU events");
}

} // namespace rafter
