#pragma once

#include "gpu/kernels/packed_codes.h"

// Which tile of the output a thread block computes in the two few-rows kernels, and how it is
// written.
namespace rafter::gpu {

// The tiles that read the same weights are neighbours, so that all but the first find them in L2.
__device__ __forceinline__ RowTile rowTileOfBlock(const FewRowsJob& job) {
    const auto index = static_cast<int>(blockIdx.x % static_cast<unsigned>(job.tiling.tileCount));
    const int firstRow = index * job.tiling.tileRows;
    return job.tiles ? job.tiles[index] : RowTile{firstRow, job.tiling.rows - firstRow, 0};
}

__device__ __forceinline__ int channelTileOfBlock(const FewRowsJob& job) {
    return static_cast<int>(blockIdx.x / static_cast<unsigned>(job.tiling.tileCount));
}

__device__ __forceinline__ void storeSum(const FewRowsJob& job, std::int64_t row, int channel,
                                         float sum) {
    if (job.inputScales)
        sum *= job.inputScales[row];
    if (job.weights.tensorScale)
        sum *= *job.weights.tensorScale;
    if (job.bias)
        sum += job.bias[channel];
    if (job.relu && sum < 0)
        sum = 0;
    const std::int64_t index = row * job.channels + channel;
    if (job.outputType == DataType::Fp32)
        static_cast<float*>(job.output)[index] = sum;
    else if (job.outputType == DataType::Bf16)
        static_cast<__nv_bfloat16*>(job.output)[index] = __float2bfloat16_rn(sum);
    else
        static_cast<__half*>(job.output)[index] = __float2half_rn(sum);
}

} // namespace rafter::gpu
