#pragma once

#include <cstdint>
#include <string>

namespace rafter::gpu {

// What holds the clock down, from NVML's bit mask. Empty if nothing does but idleness.
std::string throttleReason(std::uint64_t nvmlReasons);

} // namespace rafter::gpu
