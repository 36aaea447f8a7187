#pragma once

#include "core/io/read/torch/trace_links.h"

#include <set>

// The CUDA graphs whose capture a trace recorded.
namespace rafter {

struct GraphNode {
    std::string kernel;     // empty if it is not known
    std::uint32_t grid = 0; // 0 if it is not known
    std::int32_t call = -1; // in CapturedGraph::calls; -1 if no product launched it

    auto operator<=>(const GraphNode&) const = default;
};

struct CapturedGraph {
    std::vector<GraphNode> nodes; // its kernels, in the order of their launch
    std::vector<OperatorCall> calls;
    std::int64_t rows = 0; // of its first GEMM: the tokens that it was captured for

    auto operator<=>(const CapturedGraph&) const = default;
};

// A replay may show copies and memsets as kernels, so graphs are compared without them.
bool isCopyKernel(std::string_view name);

void addCapturedGraphs(const TraceEvents& events, const LinkedTrace& linked,
                       std::set<CapturedGraph>& graphs);

} // namespace rafter
