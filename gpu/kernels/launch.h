#pragma once

#include "core/base/units.h"
#include "gpu/kernels/queue.h"

#include <algorithm>
#include <cstdint>

// For .cu files, which nvcc compiles for the device and the tests compile over tests/gpu/shim.
// Kernels keep to what the shim has: no CUB, dynamic shared memory or partial warps, and inline PTX
// only in functions that it has too.
namespace rafter::gpu {

constexpr int warpLanes = 32;
constexpr unsigned wholeWarp = 0xffffffffU;

// Enough blocks for `items`, but no more than `perMultiprocessor` each: for grid-stride loops.
inline unsigned blocksFor(const Queue& queue, std::int64_t items, std::int64_t itemsPerBlock,
                          std::int64_t perMultiprocessor = 8) {
    return static_cast<unsigned>(std::clamp<std::int64_t>(
        ceilDiv(items, itemsPerBlock), 1, queue.multiprocessors * perMultiprocessor));
}

#ifdef __CUDACC__

__device__ __forceinline__ std::int64_t deviceNanoseconds() {
    std::int64_t now = 0;
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
    return now;
}

// Throws if the launch before it was refused.
void checkLaunch();

template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, const Queue& queue,
            Arguments... arguments) {
    cudaGetLastError(); // a library may have left an error that it handled
    kernel<<<grid, block, 0, queue.stream>>>(arguments...);
    checkLaunch();
}

#endif

} // namespace rafter::gpu
