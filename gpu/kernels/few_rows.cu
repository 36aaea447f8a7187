#include "gpu/kernels/row_tiles.h"

// A block sums a tile of rows by four channels. Its lanes lie along the sum, and each reads 16
// bytes of every channel at a time, so that the inputs are decoded once for four weights.
namespace rafter::gpu {
namespace {

// One load of each channel, with its scales.
template <typename Format>
struct Fetched {
    uint4 codes[tileChannels];
    float scales[tileChannels][Format::loadScales];
};

template <typename Format>
class ChannelReader {
public:
    // Channels past the last one repeat it, and are never written.
    __device__ ChannelReader(const FewRowsJob& job, ScaleSteps steps, int matrix, int firstChannel)
        : m_shift(steps.shift) {
#pragma unroll
        for (int channel = 0; channel < tileChannels; ++channel) {
            const int own =
                firstChannel + channel < job.channels ? firstChannel + channel : firstChannel;
            const std::int64_t row = matrix * job.channels + own;
            m_codes[channel] = static_cast<const uint4*>(job.weights.codes) +
                               row * static_cast<unsigned>(job.weights.columns) / Format::loadCodes;
            m_scales[channel] = static_cast<const char*>(job.weights.scales) +
                                row * steps.perRow * Format::scaleBytes;
        }
    }

    __device__ __forceinline__ Fetched<Format> fetch(unsigned load) const {
        Fetched<Format> fetched;
#pragma unroll
        for (int channel = 0; channel < tileChannels; ++channel) {
            fetched.codes[channel] = __ldcg(m_codes[channel] + load); // L1 is for the inputs
#pragma unroll
            for (int part = 0; part < Format::loadScales; ++part)
                fetched.scales[channel][part] = Format::scaleAt(
                    m_scales[channel], (load >> m_shift) * Format::loadScales + part);
        }
        return fetched;
    }

private:
    const uint4* m_codes[tileChannels];
    const char* m_scales[tileChannels];
    unsigned m_shift;
};

template <DataType inputType>
__device__ __forceinline__ float inputAt(const uint4& loaded, int index) {
    const std::uint32_t word = wordOf(loaded, index / 2);
    if constexpr (inputType == DataType::Bf16)
        return floatFromBits(index % 2 ? word & 0xffff0000U : word << 16);
    return __half2float(__ushort_as_half(word >> (index % 2 * 16)));
}

template <typename Format, DataType inputType, int rows>
__device__ __forceinline__ void addFloatProducts(const Fetched<Format>& fetched,
                                                 const uint4* const (&inputs)[rows], unsigned load,
                                                 float (&sums)[rows][tileChannels]) {
    constexpr int inputLoads = Format::loadCodes / 8;
    constexpr int partLoads = inputLoads / Format::loadScales;
#pragma unroll
    for (int part = 0; part < Format::loadScales; ++part) {
        float partial[rows][tileChannels] = {};
#pragma unroll
        for (int eighth = part * partLoads; eighth < (part + 1) * partLoads; ++eighth) {
            uint4 loaded[rows];
#pragma unroll
            for (int row = 0; row < rows; ++row)
                loaded[row] = __ldg(inputs[row] + load * inputLoads + eighth);
#pragma unroll
            for (int index = 0; index < 8; ++index) {
                const int code = 8 * eighth + index;
#pragma unroll
                for (int channel = 0; channel < tileChannels; ++channel) {
                    const float weight =
                        Format::valueAt(wordOf(fetched.codes[channel], code / Format::wordCodes),
                                        code % Format::wordCodes);
#pragma unroll
                    for (int row = 0; row < rows; ++row)
                        partial[row][channel] = fmaf(weight, inputAt<inputType>(loaded[row], index),
                                                     partial[row][channel]);
                }
            }
        }
#pragma unroll
        for (int at = 0; at < rows * tileChannels; ++at) {
            float& sum = sums[at / tileChannels][at % tileChannels];
            sum = fmaf(partial[at / tileChannels][at % tileChannels],
                       fetched.scales[at % tileChannels][part], sum);
        }
    }
}

// Each nibble moves to the top of a byte, so the sums come out 16 times too large.
template <int rows>
__device__ __forceinline__ void
addIntegerProducts(const Fetched<Int4Format>& fetched, const uint4* const (&inputs)[rows],
                   unsigned load, float (&sums)[rows][tileChannels]) {
#pragma unroll
    for (int row = 0; row < rows; ++row) {
        const uint4 loaded[] = {__ldg(inputs[row] + 2 * load), __ldg(inputs[row] + 2 * load + 1)};
        int partial[tileChannels] = {};
#pragma unroll
        for (int word = 0; word < 4; ++word) {
            const std::uint32_t first = wordOf(loaded[word / 2], word % 2 * 2);
            const std::uint32_t second = wordOf(loaded[word / 2], word % 2 * 2 + 1);
            const int even = static_cast<int>(__byte_perm(first, second, 0x6420));
            const int odd = static_cast<int>(__byte_perm(first, second, 0x7531));
#pragma unroll
            for (int channel = 0; channel < tileChannels; ++channel) {
                const std::uint32_t codes = wordOf(fetched.codes[channel], word);
                int& sum = partial[channel];
                sum = __dp4a(static_cast<int>(codes << 4 & 0xf0f0f0f0U), even, sum);
                sum = __dp4a(static_cast<int>(codes & 0xf0f0f0f0U), odd, sum);
            }
        }
#pragma unroll
        for (int channel = 0; channel < tileChannels; ++channel)
            sums[row][channel] = fmaf(static_cast<float>(partial[channel]),
                                      fetched.scales[channel][0], sums[row][channel]);
    }
}

// Adds up each of `count` sums over the warp, and returns number lane / (32 / count). At each step
// a lane keeps half of its sums and hands over the others, which saves most of the shuffles.
template <int count, int distance = warpLanes / 2>
__device__ __forceinline__ float sumOverWarp(const float* sums) {
    if constexpr (distance == 0) {
        return sums[0];
    } else {
        constexpr int half = count / 2;
        const bool keepsUpper = (threadIdx.x & distance) != 0;
        float kept[half > 0 ? half : 1];
#pragma unroll
        for (int index = 0; index < (half > 0 ? half : 1); ++index)
            kept[index] =
                (keepsUpper ? sums[half + index] : sums[index]) +
                __shfl_xor_sync(wholeWarp, keepsUpper ? sums[index] : sums[half + index], distance);
        return sumOverWarp<(half > 0 ? half : 1), distance / 2>(kept);
    }
}

// As many as leave each thread the registers that it needs.
template <typename Format, int rows>
constexpr int residentBlocks = (rows == 1 ? 6 : 3) - (Format::element == DataType::E2m1 ? 1 : 0);

template <typename Format, DataType inputType, int rows>
__global__ void __launch_bounds__(mostFewRowsWarps* warpLanes, (residentBlocks<Format, rows>))
    fewRowsKernel(FewRowsJob job, ScaleSteps steps) {
    constexpr int tileSums = rows * tileChannels;
    __shared__ float ofWarps[mostFewRowsWarps][tileSums];

    const RowTile tile = rowTileOfBlock(job);
    const int firstChannel = channelTileOfBlock(job) * tileChannels;
    const auto columns = static_cast<unsigned>(job.weights.columns);
    const uint4* inputs[rows];
#pragma unroll
    for (int row = 0; row < rows; ++row)
        inputs[row] = static_cast<const uint4*>(job.input) +
                      std::int64_t{tile.firstRow + (row < tile.rows ? row : 0)} *
                          (columns / (inputType == DataType::Int8 ? 16 : 8));

    const ChannelReader<Format> reader(job, steps, tile.matrix, firstChannel);
    const unsigned loads = columns / Format::loadCodes;
    float sums[rows][tileChannels] = {};
#pragma unroll 1
    for (unsigned load = threadIdx.x; load < loads; load += blockDim.x) {
        if constexpr (inputType == DataType::Int8)
            addIntegerProducts(reader.fetch(load), inputs, load, sums);
        else
            addFloatProducts<Format, inputType>(reader.fetch(load), inputs, load, sums);
    }

    const float ofWarp = sumOverWarp<tileSums>(&sums[0][0]);
    if (threadIdx.x % (warpLanes / tileSums) == 0)
        ofWarps[threadIdx.x / warpLanes][threadIdx.x % warpLanes / (warpLanes / tileSums)] = ofWarp;
    __syncthreads();
    const int row = static_cast<int>(threadIdx.x) / tileChannels;
    const int channel = firstChannel + static_cast<int>(threadIdx.x) % tileChannels;
    if (row >= rows || row >= tile.rows || channel >= job.channels)
        return;
    float sum = 0;
#pragma unroll 1
    for (unsigned warp = 0; warp < blockDim.x / warpLanes; ++warp)
        sum += ofWarps[warp][threadIdx.x];
    storeSum(job, tile.firstRow + row, channel,
             sum * (inputType == DataType::Int8 ? 1.0F / 16 : Format::factor));
}

template <typename Format, DataType inputType>
void launchFewRowsIn(const Queue& queue, const FewRowsJob& job) {
    launch(job.tiling.tileRows == 1 ? fewRowsKernel<Format, inputType, 1>
                                    : fewRowsKernel<Format, inputType, tallTileRows>,
           static_cast<unsigned>(job.tiling.tileCount * ceilDiv(job.channels, tileChannels)),
           job.warps * warpLanes, queue, job, scaleStepsOf<Format>(job.weights));
}

} // namespace

void launchFewRows(const Queue& queue, const FewRowsJob& job) {
    if (job.inputType == DataType::Int8)
        return launchFewRowsIn<Int4Format, DataType::Int8>(queue, job);
    withPackedFormat(job.weights.format, [&]<typename Format>(Format) {
        if (job.inputType == DataType::Bf16)
            launchFewRowsIn<Format, DataType::Bf16>(queue, job);
        else
            launchFewRowsIn<Format, DataType::Fp16>(queue, job);
    });
}

} // namespace rafter::gpu
