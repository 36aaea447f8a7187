#pragma once

#include "core/worker/backend.h"

namespace rafter {

std::unique_ptr<Backend> makeCpuBackend(int deviceIndex);

} // namespace rafter
