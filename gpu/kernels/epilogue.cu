#include "gpu/kernels/epilogue.h"

#include "gpu/kernels/narrow_codes.h"

namespace rafter::gpu {
namespace {

constexpr int epilogueThreads = 256;

__device__ __forceinline__ void storeOutput(const EpilogueJob& job, std::int64_t first,
                                            std::int64_t count, const Piece& piece) {
    if (isWide(job.to)) {
        Codes<32> codes;
#pragma unroll
        for (int index = 0; index < pieceSize; ++index) {
            const float value = piece.values[index];
            codes.words[index] =
                job.to == DataType::Fp32 ? floatBits(value) : static_cast<int>(value);
        }
        storeCodes(job.target, first, count, codes);
    } else if (job.to == DataType::Bf16) {
        const auto encodePair = [](float low, float high) {
            const __nv_bfloat162_raw pair = __floats2bfloat162_rn(low, high);
            return pair.x | static_cast<std::uint32_t>(pair.y) << 16;
        };
        storeCodes(job.target, first, count, encodePairs<16>(piece, encodePair));
    } else if (job.to == DataType::Fp16) {
        const auto encodePair = [](float low, float high) {
            const __half2_raw pair = __floats2half2_rn(low, high);
            return pair.x | static_cast<std::uint32_t>(pair.y) << 16;
        };
        storeCodes(job.target, first, count, encodePairs<16>(piece, encodePair));
    } else {
        storeNarrow(job.target, job.to, first, count, piece, -128);
    }
}

__device__ __forceinline__ Piece perColumnOrSame(const float* values, bool perColumn,
                                                 std::int64_t first, std::int64_t count) {
    if (perColumn)
        return loadPiece(values, DataType::Fp32, first, count);
    const float same = *values;
    return pieceOf([=](int) { return same; });
}

// Comparisons let a NaN through, so that verification sees it.
template <typename Real>
__device__ inline Real rectified(Real value, bool relu) {
    return relu && value < 0 ? 0 : value;
}

__global__ void __launch_bounds__(epilogueThreads)
    epilogueKernel(EpilogueJob job, std::int64_t piecesPerRow) {
    const std::int64_t index = std::int64_t{blockIdx.x} * epilogueThreads + threadIdx.x;
    const std::int64_t row = index / piecesPerRow;
    if (row >= job.rows)
        return;
    const std::int64_t column = (index - row * piecesPerRow) * pieceSize;
    const std::int64_t first = row * job.columns + column;
    const std::int64_t count = job.columns - column;

    Piece piece = loadPiece(job.source, job.from, first, count);
    if (job.leftScales) {
        const float left = job.leftScales[job.leftPerRow ? row : 0];
        const std::int64_t matrix = job.places ? job.places[row].matrix : 0;
        const Piece right = perColumnOrSame(job.rightScales, job.rightPerColumn,
                                            matrix * job.columns + column, count);
        piece = pieceOf([&](int at) { return piece.values[at] * (left * right.values[at]); });
    }
    if (job.bias) {
        const bool perColumn = job.planeChannels == 0;
        const Piece bias = perColumnOrSame(job.bias + (perColumn ? 0 : row % job.planeChannels),
                                           perColumn, column, count);
        piece = pieceOf([&](int at) { return piece.values[at] + bias.values[at]; });
    }
    storeOutput(job, first, count, pieceOf([&](int at) {
                    return rectified(piece.values[at], job.relu) * job.outputMultiplier;
                }));
}

__global__ void doubleEpilogueKernel(EpilogueJob job) {
    const std::int64_t index = std::int64_t{blockIdx.x} * epilogueThreads + threadIdx.x;
    if (index >= job.rows * job.columns)
        return;
    double value = static_cast<const double*>(job.source)[index];
    if (job.bias)
        value += job.bias[job.planeChannels > 0 ? index / job.columns % job.planeChannels
                                                : index % job.columns];
    static_cast<double*>(job.target)[index] = rectified(value, job.relu);
}

} // namespace

void launchEpilogue(const Queue& queue, const EpilogueJob& job) {
    const auto blocks = [](std::int64_t threads) {
        return static_cast<unsigned>(ceilDiv(threads, epilogueThreads));
    };
    if (job.from == DataType::Fp64)
        return launch(doubleEpilogueKernel, blocks(job.rows * job.columns), epilogueThreads, queue,
                      job);
    const std::int64_t piecesPerRow = ceilDiv(job.columns, pieceSize);
    launch(epilogueKernel, blocks(job.rows * piecesPerRow), epilogueThreads, queue, job,
           piecesPerRow);
}

} // namespace rafter::gpu
