#pragma once

#include "gpu/cudnn/backend_descriptor.h"
#include "gpu/rules/graph_spec.h"

namespace rafter::gpu {

// Returns the graph, finalized. `handle` is null for a device that is only described, as in tests.
BackendDescriptor buildOperationGraph(const GraphSpec& spec, cudnnHandle_t handle);

} // namespace rafter::gpu
