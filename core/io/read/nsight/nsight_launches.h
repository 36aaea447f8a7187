#pragma once

#include "core/base/progress.h"
#include "core/io/read/table/csv.h"

#include <map>

// Nsight Compute's CSV, long or raw, as the metrics of each kernel launch.
namespace rafter {

struct NsightLaunch {
    std::string id;
    std::string kernel;
    std::string deviceName;
    std::string computeCapability; // "7.0"; empty if the export lacks it
    // Only the metrics that a roofline needs, in seconds, bytes and hertz. An "n/a" is left out.
    std::map<std::string, double, std::less<>> metrics;
};

struct NsightExport {
    std::vector<NsightLaunch> launches;
    std::vector<std::string> notes;
};

std::optional<CsvStart> findNsightHeader(std::string_view text);
NsightExport readNsightLaunches(std::string_view text, const std::string& sourceName,
                                const Progress& progress);

// The ncu command that collects every metric that a roofline with cache levels needs.
std::string nsightCommand();

} // namespace rafter
