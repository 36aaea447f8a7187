#pragma once

#include "gpu/cudnn/descriptor.h"
#include "gpu/rules/graph_spec.h"

namespace rafter {

// Finalized. The handle is null for a device that is only described.
Descriptor buildOperationGraph(const GraphSpec& spec, cudnnHandle_t handle);

} // namespace rafter
