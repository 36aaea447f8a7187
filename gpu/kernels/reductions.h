#pragma once

#include "gpu/kernels/cast.h"
#include "gpu/kernels/launch.h"

#include <bit>

// The largest of the magnitudes that several threads hold. None of them may be NaN.
namespace rafter::gpu {

constexpr int mostBlockThreads = 1024;

// The maximum over each aligned run of `lanes` lanes, a power of two. A value above 32 means the
// whole warp.
__device__ __forceinline__ float maxOverLanes(float value, unsigned lanes) {
#pragma unroll
    for (unsigned distance = 1; distance < warpLanes; distance *= 2) {
        if (distance < lanes)
            value = fmaxf(value, __shfl_xor_sync(wholeWarp, value, distance));
    }
    return value;
}

// A block in which at least `threadsPerRow` threads along x share each row of a matrix. It is
// several rows that each lie within a warp, or else one row of whole warps.
inline dim3 blockForRows(std::int64_t threadsPerRow) {
    constexpr unsigned threadsOfShortRows = 128;
    if (threadsPerRow > warpLanes)
        return {static_cast<unsigned>(roundUp(threadsPerRow, warpLanes))};
    const unsigned lanes = std::bit_ceil(static_cast<unsigned>(threadsPerRow));
    return {lanes, threadsOfShortRows / lanes};
}

// The maximum over x, in a block from blockForRows(). A kernel may call it only once.
__device__ __forceinline__ float maxOverRow(float value) {
    __shared__ float ofWarps[mostBlockThreads / warpLanes];
    if (blockDim.x <= warpLanes)
        return maxOverLanes(value, blockDim.x);
    const unsigned lane = threadIdx.x % warpLanes;
    value = maxOverLanes(value, warpLanes);
    if (lane == 0)
        ofWarps[threadIdx.x / warpLanes] = value;
    __syncthreads();
    return maxOverLanes(lane < blockDim.x / warpLanes ? ofWarps[lane] : 0, warpLanes);
}

// Writes the maximum over the grid to state->amax. The last block to finish writes the result and
// clears the scratch, which saves a memset.
__device__ __forceinline__ void publishAmax(CastState* state, float amax) {
    amax = maxOverRow(amax);
    if (threadIdx.x != 0)
        return;
    // Magnitudes order as their bits do.
    atomicMax(&state->runningAmaxBits, floatBits(amax));
    __threadfence();
    if (atomicAdd(&state->finishedBlocks, 1U) == gridDim.x - 1) {
        __threadfence();
        state->amax = floatFromBits(atomicExch(&state->runningAmaxBits, 0U));
        atomicExch(&state->finishedBlocks, 0U);
    }
}

} // namespace rafter::gpu
