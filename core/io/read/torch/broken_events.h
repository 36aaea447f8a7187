#pragma once

#include "core/io/read/torch/trace_events.h"

namespace rafter {

// Marks the GPU events whose recorded time cannot be true, and names them in notes. The events must
// be sorted by their start.
void markBrokenEvents(TraceEvents& events, std::vector<std::string>& notes);

} // namespace rafter
