#pragma once

#include "core/protocol/messages.h"

#include <filesystem>

namespace rafter {

struct DeviceTrace {
    std::string deviceName;
    std::vector<std::vector<TraceEvent>> cases; // each on any clock
};

// Writes the trace-event JSON that Perfetto and chrome://tracing open: a track for each device,
// with its cases laid end to end.
void writeChromeTrace(const std::filesystem::path& path, const std::vector<DeviceTrace>& traces);

} // namespace rafter
