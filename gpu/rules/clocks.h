#pragma once

#include <cstdint>
#include <string>

namespace rafter::gpu {

// Why the clock is throttled, from NVML's bit mask. Empty if it is not, or only because the GPU is
// idle.
std::string throttleReason(std::uint64_t nvmlReasons);

} // namespace rafter::gpu
