#include "gpu/kernels/roofs.h"

#include "gpu/kernels/launch.h"

#include <cmath>

namespace rafter::gpu {
namespace {

constexpr int roofThreads = 256;
constexpr int loadsInFlight = 4;
constexpr int piecesPerBlock = roofThreads * loadsInFlight;
constexpr int multiplyAddChains = 8;
constexpr int multiplyAddsPerRound = 32;

__device__ inline std::uint64_t scrambled(std::uint64_t value) {
    value *= 0x9e3779b97f4a7c15ULL;
    value = (value ^ (value >> 32)) * 0xd6e8feb86659fd93ULL;
    return value ^ (value >> 32);
}

__global__ void fillRandomKernel(std::uint64_t* words, std::int64_t count) {
    const std::int64_t stride = std::int64_t{gridDim.x} * roofThreads;
    for (std::int64_t index = std::int64_t{blockIdx.x} * roofThreads + threadIdx.x; index < count;
         index += stride)
        words[index] = scrambled(index + 1);
}

// Each pass over the memory takes `blocksPerPass` blocks.
__global__ void readKernel(uint4* pieces, std::int64_t count, unsigned blocksPerPass) {
    const std::int64_t first =
        std::int64_t{blockIdx.x % blocksPerPass} * piecesPerBlock * loadsInFlight + threadIdx.x;
    unsigned low = 0;
    unsigned high = 0;
#pragma unroll
    for (int round = 0; round < loadsInFlight; ++round) {
        uint4 loaded[loadsInFlight];
#pragma unroll
        for (int load = 0; load < loadsInFlight; ++load) {
            const std::int64_t index = first + (round * loadsInFlight + load) * roofThreads;
            loaded[load] = index < count ? __ldcg(pieces + index) : uint4{};
        }
#pragma unroll
        for (const uint4& piece : loaded) {
            low ^= piece.x ^ piece.y;
            high ^= piece.z ^ piece.w;
        }
    }
    if (low == 0x2545f491U && high == 0x4f6cdd1dU)
        pieces[first].x = low;
}

__global__ void copyKernel(uint4* target, const uint4* source, std::int64_t count) {
    const std::int64_t first = std::int64_t{blockIdx.x} * piecesPerBlock + threadIdx.x;
    uint4 loaded[loadsInFlight];
#pragma unroll
    for (int load = 0; load < loadsInFlight; ++load) {
        const std::int64_t index = first + load * roofThreads;
        loaded[load] = index < count ? source[index] : uint4{};
    }
#pragma unroll
    for (int load = 0; load < loadsInFlight; ++load) {
        if (first + load * roofThreads < count)
            target[first + load * roofThreads] = loaded[load];
    }
}

template <typename Real>
__global__ void multiplyAddKernel(Real* sink, Real factor, int rounds) {
    Real chains[multiplyAddChains];
#pragma unroll
    for (int chain = 0; chain < multiplyAddChains; ++chain)
        chains[chain] = static_cast<Real>(threadIdx.x + chain);
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
        for (int step = 0; step < multiplyAddsPerRound; ++step) {
#pragma unroll
            for (Real& value : chains)
                value = std::fma(value, factor, Real{1});
        }
    }
    Real sum = 0;
#pragma unroll
    for (const Real value : chains)
        sum += value;
    if (sum < 0) // never, but the compiler does not know the factor
        *sink = sum;
}

unsigned blocksOfPieces(std::int64_t pieces, std::int64_t perBlock) {
    return static_cast<unsigned>(std::max<std::int64_t>(ceilDiv(pieces, perBlock), 1));
}

} // namespace

void launchFillRandom(const Queue& queue, void* memory, std::int64_t bytes) {
    launch(fillRandomKernel, blocksFor(queue, bytes / 8, roofThreads), roofThreads, queue,
           static_cast<std::uint64_t*>(memory), bytes / 8);
}

void launchRead(const Queue& queue, void* memory, std::int64_t bytes, int passes) {
    const unsigned blocks = blocksOfPieces(bytes / 16, piecesPerBlock * loadsInFlight);
    launch(readKernel, blocks * passes, roofThreads, queue, static_cast<uint4*>(memory), bytes / 16,
           blocks);
}

void launchCopy(const Queue& queue, void* target, const void* source, std::int64_t bytes) {
    launch(copyKernel, blocksOfPieces(bytes / 16, piecesPerBlock), roofThreads, queue,
           static_cast<uint4*>(target), static_cast<const uint4*>(source), bytes / 16);
}

double launchMultiplyAdds(const Queue& queue, bool doublePrecision, void* sink, int rounds) {
    // A multiple of the blocks that a multiprocessor holds, whether that is 4, 6 or 8.
    const unsigned blocks = 24 * queue.multiprocessors;
    if (doublePrecision) {
        launch(multiplyAddKernel<double>, blocks, roofThreads, queue, static_cast<double*>(sink),
               0.9999, rounds);
    } else {
        launch(multiplyAddKernel<float>, blocks, roofThreads, queue, static_cast<float*>(sink),
               0.9999F, rounds);
    }
    return 2.0 * blocks * roofThreads * multiplyAddChains * multiplyAddsPerRound * rounds;
}

} // namespace rafter::gpu
