#pragma once

#include "core/protocol/messages.h"

#include <filesystem>

namespace rafter {

// Looks only at the files under `root`, so it needs none of NVIDIA's software. A GPU that
// CUDA_VISIBLE_DEVICES hides does not count.
HostGpu findHostGpu(const std::filesystem::path& root = "/");

} // namespace rafter
