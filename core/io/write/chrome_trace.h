#pragma once

#include "core/protocol/messages.h"

#include <filesystem>

namespace rafter {

// Writes the trace-event JSON that Perfetto and chrome://tracing open. Each inner list is one
// case's events, on any clock; the cases are laid end to end.
void writeChromeTrace(const std::filesystem::path& path, const std::string& deviceName,
                      const std::vector<std::vector<TraceEvent>>& cases);

} // namespace rafter
