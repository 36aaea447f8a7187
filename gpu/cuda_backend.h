#pragma once

#include "core/worker/backend.h"

#include <memory>

namespace rafter::gpu {

// Without a driver or that device, its Hello says why and it can do nothing else.
std::unique_ptr<Backend> makeCudaBackend(int deviceIndex);

} // namespace rafter::gpu
