#pragma once

#include "core/io/read/measurement_readers.h"
#include "core/io/read/torch/trace_links.h"

namespace rafter {

// A CUDA graph's kernels belong to no operator when it is replayed. This gives them the operators
// that launched them while it was captured, in this trace or in the job's `graphCaptures`. Each
// joined call is appended to `linked`, and notes say which replays were not joined.
void joinGraphReplays(TraceEvents& events, LinkedTrace& linked, const ImportJob& job,
                      std::vector<std::string>& notes);

} // namespace rafter
