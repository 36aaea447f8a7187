#pragma once

#include "gpu/kernels/queue.h"

#include <cstdint>

// Kernels that each saturate one unit of the device. Memory is 16-byte aligned, and taken in
// 16-byte pieces.
namespace rafter::gpu {

// Random bits, since constant data draws less power and may be compressed on the way.
void launchFillRandom(const Queue& queue, void* memory, std::int64_t bytes);

// Reads through L2, past L1. It writes to the memory only if its bits add up to one 64-bit value.
void launchRead(const Queue& queue, void* memory, std::int64_t bytes, int passes);

void launchCopy(const Queue& queue, void* target, const void* source, std::int64_t bytes);

// Chains of fused multiply-adds in registers. `sink` has room for one element. Returns the
// operations that the launch performs.
double launchMultiplyAdds(const Queue& queue, bool doublePrecision, void* sink, int rounds);

} // namespace rafter::gpu
