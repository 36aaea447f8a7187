#include "core/io/write/chrome_trace.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/io/write/table.h"

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

void appendTrack(const DeviceTrace& trace, std::int64_t track, std::vector<std::string>& lines) {
    constexpr double gapSeconds = 20e-6;
    // Whole nanoseconds, so that a slice that ends with its parent never pokes out by rounding.
    const auto nanoseconds = [](double seconds) { return std::round(seconds * 1e9); };
    lines.push_back(jsonObject({{"ph", "M"},
                                {"name", "process_name"},
                                {"pid", track},
                                {"args", jsonObject({{"name", trace.deviceName}})}})
                        .text);
    double caseStartSeconds = 0;
    for (std::vector<TraceEvent> events : trace.cases) {
        if (events.empty())
            continue;
        // Viewers nest slices in the order in which they come, so a parent goes before its
        // children.
        const auto depthOf = [](const TraceEvent& event) {
            return event.category == "workload" ? 0 : event.category == "stage" ? 1 : 2;
        };
        std::ranges::stable_sort(events, {}, [&](const TraceEvent& event) {
            return std::pair(event.startSeconds, depthOf(event));
        });
        const double shiftSeconds = caseStartSeconds - events.front().startSeconds;
        for (const TraceEvent& event : events) {
            const double startSeconds = event.startSeconds + shiftSeconds;
            const double endSeconds = startSeconds + event.durationSeconds;
            lines.push_back(
                jsonObject({{"ph", "X"},
                            {"name", event.name},
                            {"cat", event.category},
                            {"pid", track},
                            {"tid", track},
                            {"ts", nanoseconds(startSeconds) / 1000},
                            {"dur", (nanoseconds(endSeconds) - nanoseconds(startSeconds)) / 1000}})
                    .text);
            caseStartSeconds = std::max(caseStartSeconds, endSeconds + gapSeconds);
        }
    }
}

} // namespace

void writeChromeTrace(const std::filesystem::path& path, const std::vector<DeviceTrace>& traces) {
    std::vector<std::string> lines;
    std::int64_t track = 0;
    for (const DeviceTrace& trace : traces)
        appendTrack(trace, ++track, lines);
    writeFileAtomically(path, "{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n" +
                                  joinText(lines, ",\n") + "\n]}\n");
}

} // namespace rafter
