#pragma once

#include "gpu/runtime/gpu.h"

#include <functional>

namespace rafter::gpu {

using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;
using ExecutableGraph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

// Records what `enqueue` puts on the stream, without running it. Null if it cannot be captured.
// The work must have run once before, so that libraries have loaded what it needs.
Graph captureGraph(const Gpu& gpu, const std::function<void()>& enqueue);

// Null if `graph` is null, or if the driver refuses it.
ExecutableGraph instantiateGraph(const Graph& graph);

} // namespace rafter::gpu
