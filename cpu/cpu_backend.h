#pragma once

#include "core/worker/backend.h"

namespace rafter::cpu {

std::unique_ptr<Backend> makeCpuBackend(int deviceIndex);

} // namespace rafter::cpu
