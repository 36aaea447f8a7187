#pragma once

#include "gpu/product/libraries.h"

namespace rafter::gpu {

// DRAM and L2, each the best of a few access patterns and sizes.
std::vector<Roof> measureMemoryRoofs(const Gpu& gpu);

// One for each precision that the device has and that something here can drive.
std::vector<Roof> measureComputeRoofs(Libraries& libraries);

} // namespace rafter::gpu
