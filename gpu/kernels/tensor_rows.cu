#include "gpu/kernels/row_tiles.h"
#include "gpu/kernels/tensor_cores.h"

// Packed weights on tensor cores. The weights are the left factor, 16 channels at a time, and 8
// rows of the input are the right one. A sum's terms may come in any order, so each lane feeds the
// units straight from its own 16 bytes of codes and no weight passes through shared memory.
namespace rafter::gpu {
namespace {

constexpr unsigned channelLanes = 4; // that read one channel, side by side

// Codes number `index` and `index` + wordCodes / 2 of a word, exactly, as two 16-bit floats.
template <DataType element, DataType type>
__device__ __forceinline__ std::uint32_t pairAt(std::uint32_t word, int index) {
    using Math = Pairs<type>;
    // An integer is put in the mantissa of a power of two, which is then subtracted.
    if constexpr (element == DataType::Int4) {
        constexpr std::uint32_t offset = Math::isBf16 ? 0x43084308U : 0x64086408U;
        return Math::minus(maskedAndFlipped<0x000f000fU, offset>(word >> 4 * index), offset);
    } else if constexpr (element == DataType::Int8 && Math::isBf16) {
        // bf16 has room for seven bits, so the sign goes into what is subtracted.
        return Math::minus(maskedAndFlipped<0x007f007fU, 0x43004300U>(word >> 8 * index),
                           maskedAndFlipped<0x00800080U, 0x43004300U>(word >> 8 * index));
    } else if constexpr (element == DataType::Int8) {
        constexpr std::uint32_t offset = 0x64806480U;
        return Math::minus(maskedAndFlipped<0x00ff00ffU, offset>(word >> 8 * index), offset);
    } else {
        // A float keeps its bits, and a factor makes up for the bias of the wider exponent.
        constexpr bool isFp4 = element == DataType::E2m1;
        constexpr int shift = (Math::isBf16 ? 8 : 5) - (isFp4 ? 2 : 4);
        constexpr std::uint32_t magnitudes = isFp4 ? 0x70007000U : 0x7f007f00U;
        constexpr std::uint32_t factor = Math::isBf16 ? (isFp4 ? 0x7e807e80U : 0x7b807b80U)
                                                      : (isFp4 ? 0x74007400U : 0x5c005c00U);
        const std::uint32_t top = word << (isFp4 ? 12 - 4 * index : 8 - 8 * index);
        return Math::times((top & 0x80008000U) | (top >> shift & magnitudes >> shift), factor);
    }
}

// A lane's part of the sums of `size` × `size` tiles, each of 16 channels by 8 rows.
template <typename Format, DataType inputType, int size>
class LaneSums {
public:
    // One load of each channel. Only 4-bit formats have scales that change along the sum.
    struct Load {
        uint4 codes[2 * size];
        float scales[2 * size][Format::loadScales];
    };

    // Channels and rows past the last one repeat it, and are never written.
    __device__ LaneSums(const FewRowsJob& job, ScaleSteps steps, RowTile tile, int firstChannel)
        : m_loads(static_cast<unsigned>(job.weights.columns) / Format::loadCodes),
          m_shift(steps.shift) {
        const auto place = static_cast<int>(threadIdx.x % warpLanes / channelLanes);
#pragma unroll
        for (int index = 0; index < 2 * size; ++index) {
            const int channel = firstChannel + 8 * index + place;
            const std::int64_t row =
                tile.matrix * job.channels + (channel < job.channels ? channel : job.channels - 1);
            m_codes[index] = static_cast<const uint4*>(job.weights.codes) + row * m_loads;
            m_scales[index] = static_cast<const char*>(job.weights.scales) +
                              row * steps.perRow * Format::scaleBytes;
        }
#pragma unroll
        for (int index = 0; index < size; ++index) {
            const int row = 8 * index + place < tile.rows ? 8 * index + place : tile.rows - 1;
            m_inputs[index] = static_cast<const EightInputs*>(job.input) +
                              std::int64_t{tile.firstRow + row} * (m_loads * eighths);
        }
    }

    __device__ unsigned loads() const { return m_loads; }

    // All lanes must multiply together, so those past the end of the sum get zeros.
    __device__ __forceinline__ Load fetch(unsigned load) const {
        Load fetched;
#pragma unroll
        for (int index = 0; index < 2 * size; ++index) {
            fetched.codes[index] = load < m_loads ? __ldcg(m_codes[index] + load) : uint4{};
#pragma unroll
            for (int part = 0; Format::isNibble && part < Format::loadScales; ++part)
                fetched.scales[index][part] = Format::scaleAt(
                    m_scales[index], (within(load) >> m_shift) * Format::loadScales + part);
        }
        return fetched;
    }

    __device__ __forceinline__ void add(const Load& fetched, unsigned load) {
#pragma unroll
        for (int eighth = 0; eighth < eighths; ++eighth) {
            std::uint32_t inputs[size][2][2];
#pragma unroll
            for (int tile = 0; tile < size; ++tile) {
                const EightInputs eight = __ldg(m_inputs[tile] + within(load) * eighths + eighth);
#pragma unroll
                for (int pair = 0; pair < 4; ++pair)
                    inputs[tile][pair / 2][pair % 2] = inputPair(eight, pair);
            }
#pragma unroll
            for (int step = 0; step < 2 * size; ++step) {
                const int half = step / size;
                const int channels = step % size;
                std::uint32_t weights[4];
#pragma unroll
                for (int at = 0; at < 4; ++at)
                    weights[at] =
                        weightPair(fetched, 2 * channels + at % 2, eighth, 2 * half + at / 2);
#pragma unroll
                for (int rows = 0; rows < size; ++rows)
                    multiplyTiles<type>(m_sums[rows][channels], weights, inputs[rows][half]);
            }
        }
    }

    __device__ __forceinline__ float4 of(int rows, int channels) const {
        const float(&sums)[4] = m_sums[rows][channels];
        return {sums[0], sums[1], sums[2], sums[3]};
    }

private:
    static constexpr DataType type = inputType == DataType::Fp16 ? inputType : DataType::Bf16;
    static constexpr int eighths = Format::loadCodes / 8;
    using EightInputs = std::conditional_t<inputType == DataType::Int8, uint2, uint4>;

    __device__ unsigned within(unsigned load) const { return load < m_loads ? load : m_loads - 1; }

    // One of the four pairs that eight terms of a channel make.
    static __device__ __forceinline__ std::uint32_t weightPair(const Load& fetched, int channel,
                                                               int eighth, int pair) {
        const uint4& codes = fetched.codes[channel];
        if constexpr (Format::isNibble) {
            const float scale = fetched.scales[channel][eighth * Format::loadScales / eighths];
            return Pairs<type>::times(pairAt<Format::element, type>(wordOf(codes, eighth), pair),
                                      Pairs<type>::twice(scale));
        } else {
            return pairAt<Format::element, type>(wordOf(codes, 2 * eighth + pair / 2), pair % 2);
        }
    }

    // The inputs that belong to that pair.
    static __device__ __forceinline__ std::uint32_t inputPair(const EightInputs& eight, int pair) {
        if constexpr (inputType == DataType::Int8) {
            return pairAt<inputType, type>(__byte_perm(eight.x, eight.y, 0x0400 + 0x0101 * pair),
                                           0);
        } else {
            const int first = Format::isNibble ? pair / 2 : pair / 2 * 2;
            return __byte_perm(wordOf(eight, first), wordOf(eight, first + Format::wordCodes / 4),
                               pair % 2 ? 0x7632 : 0x5410);
        }
    }

    const uint4* m_codes[2 * size];
    const char* m_scales[2 * size];
    const EightInputs* m_inputs[size];
    unsigned m_loads;
    unsigned m_shift;
    float m_sums[size][size][4] = {};
};

template <int size>
constexpr int mostWarps = mostTensorWarps(8 * size);

// A block has one tile of the output, and its warps share the sum.
template <typename Format, DataType inputType, int size>
__global__ void __launch_bounds__(mostWarps<size>* warpLanes)
    tensorRowsKernel(FewRowsJob job, ScaleSteps steps) {
    constexpr int fetchedLoads = size < 4 ? 2 : 1; // as the registers allow
    constexpr unsigned tileSums = 4 * warpLanes;
    __shared__ float4 ofWarps[mostWarps<size>][size][warpLanes];

    const RowTile tile = rowTileOfBlock(job);
    const int firstChannel = channelTileOfBlock(job) * 16 * size;
    const unsigned warp = threadIdx.x / warpLanes;
    const unsigned warps = blockDim.x / warpLanes;
    using Sums = LaneSums<Format, inputType, size>;
    Sums sums(job, steps, tile, firstChannel);
#pragma unroll 1
    for (unsigned first = warp * channelLanes * fetchedLoads; first < sums.loads();
         first += warps * channelLanes * fetchedLoads) {
        const unsigned own = first + threadIdx.x % channelLanes;
        typename Sums::Load fetched[fetchedLoads];
#pragma unroll
        for (int index = 0; index < fetchedLoads; ++index)
            fetched[index] = sums.fetch(own + index * channelLanes);
#pragma unroll
        for (int index = 0; index < fetchedLoads; ++index)
            sums.add(fetched[index], own + index * channelLanes);
    }

#pragma unroll
    for (int rows = 0; rows < size; ++rows) {
        if (rows > 0)
            __syncthreads();
#pragma unroll
        for (int channels = 0; channels < size; ++channels)
            ofWarps[warp][channels][threadIdx.x % warpLanes] = sums.of(rows, channels);
        __syncthreads();
#pragma unroll 1
        for (unsigned at = threadIdx.x; at < size * tileSums; at += blockDim.x) {
            // Where multiplyTiles() keeps each sum.
            const auto row = static_cast<int>(8 * rows + at / 4 % 4 * 2 + at % 2);
            const auto channel =
                static_cast<int>(firstChannel + at / tileSums * 16 + at / 16 % 8 + at / 2 % 2 * 8);
            if (row >= tile.rows || channel >= job.channels)
                continue;
            float sum = 0;
#pragma unroll 4
            for (unsigned other = 0; other < warps; ++other)
                sum += reinterpret_cast<const float*>(ofWarps[other])[at];
            if constexpr (!Format::isNibble)
                sum *= Format::scaleAt(job.weights.scales, tile.matrix * job.channels + channel);
            storeSum(job, tile.firstRow + row, channel, sum);
        }
    }
}

template <typename Format, DataType inputType>
void launchTensorRowsIn(const Queue& queue, const FewRowsJob& job) {
    const int height = job.tiling.tileRows;
    launch(
        height == 8 ? tensorRowsKernel<Format, inputType, 1>
                    : (height == 16 ? tensorRowsKernel<Format, inputType, 2>
                                    : tensorRowsKernel<Format, inputType, 4>),
        static_cast<unsigned>(job.tiling.tileCount * ceilDiv(job.channels, tileChannelsOf(height))),
        job.warps * warpLanes, queue, job, scaleStepsOf<Format>(job.weights));
}

} // namespace

void launchTensorRows(const Queue& queue, const FewRowsJob& job) {
    if (job.inputType == DataType::Int8)
        return launchTensorRowsIn<Int4Format, DataType::Int8>(queue, job);
    withPackedFormat(job.weights.format, [&]<typename Format>(Format) {
        if (job.inputType == DataType::Bf16)
            launchTensorRowsIn<Format, DataType::Bf16>(queue, job);
        else
            launchTensorRowsIn<Format, DataType::Fp16>(queue, job);
    });
}

} // namespace rafter::gpu
