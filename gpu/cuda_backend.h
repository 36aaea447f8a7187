#pragma once

#include "core/worker/backend.h"

#include <memory>

namespace rafter::gpu {

// If there is no driver or no such device, the back end's Hello says why, and it can do nothing
// else.
std::unique_ptr<Backend> makeCudaBackend(int deviceIndex);

} // namespace rafter::gpu
