#include "gpu/kernels/cast.h"

#include "gpu/kernels/piece.h"

#include <bit>

namespace rafter::gpu {
namespace {

constexpr int castThreads = 256;
constexpr int mostRowThreads = 512;
constexpr int heldPieces = 2;    // a thread of the row kernel keeps these between its two passes
constexpr int tileColumns = 128; // a transposing block's tile, as it is written
constexpr int tileRows = castThreads * pieceSize / tileColumns;

struct PlacedPiece {
    Piece piece;
    std::int64_t row;
    std::int64_t column;
};

// How threads map to pieces. Neighbouring lanes that share a scale stay within one row.
struct CastGrid {
    int lanesPerBlock = 1;
    std::int64_t piecesPerRow = 0; // a multiple of that
    std::int64_t blocksPerRow = 0; // of scales
    unsigned tilesDown = 0;
};

// Over each aligned run of `lanes` lanes, a power of two.
__device__ inline float maxOverLanes(float value, int lanes) {
    for (int distance = 1; distance < lanes; distance *= 2)
        value = fmaxf(value, __shfl_xor_sync(wholeWarp, value, distance));
    return value;
}

// The same over runs of threads that may span warps. A kernel may call it once.
__device__ inline float maxOverThreads(float value, int threads) {
    __shared__ float ofWarps[mostRowThreads / warpLanes];
    if (threads <= warpLanes)
        return maxOverLanes(value, threads);
    value = maxOverLanes(value, warpLanes);
    if (threadIdx.x % warpLanes == 0)
        ofWarps[threadIdx.x / warpLanes] = value;
    __syncthreads();
    const int warps = threads / warpLanes;
    const unsigned firstWarp = threadIdx.x / warpLanes & ~(warps - 1U);
    return maxOverLanes(ofWarps[firstWarp + (threadIdx.x & (warps - 1U))], warps);
}

__device__ __forceinline__ PlacedPiece takeStraight(const CastJob& job, const CastGrid& grid) {
    const std::int64_t index = std::int64_t{blockIdx.x} * castThreads + threadIdx.x;
    const std::int64_t row = job.rows == 1 ? index >= grid.piecesPerRow : index / grid.piecesPerRow;
    const std::int64_t column = (index - row * grid.piecesPerRow) * pieceSize;
    return {loadPiece(job.source, job.sourceType, row * job.columns + column,
                      row < job.rows ? job.columns - column : 0),
            row, column};
}

__device__ __forceinline__ PlacedPiece takeTransposed(const CastJob& job, const CastGrid& grid) {
    // With this skew neither the writes nor the reads of a warp share a bank.
    __shared__ float tile[tileColumns * (tileRows + 1) + 16];
    const auto at = [](unsigned column, unsigned row) {
        return column * (tileRows + 1) + column / 32 * 4 + row;
    };
    const std::int64_t firstRow = std::int64_t{blockIdx.x % grid.tilesDown} * tileRows;
    const std::int64_t firstColumn = std::int64_t{blockIdx.x / grid.tilesDown} * tileColumns;

    const unsigned readColumn = threadIdx.x / (tileRows / pieceSize);
    const unsigned readRow = threadIdx.x % (tileRows / pieceSize) * pieceSize;
    std::int64_t sourceRow = firstColumn + readColumn;
    if (job.images > 1)
        sourceRow = sourceRow % job.images * (job.columns / job.images) + sourceRow / job.images;
    const Piece read =
        loadPiece(job.source, job.sourceType, sourceRow * job.rows + firstRow + readRow,
                  firstColumn + readColumn < job.columns ? job.rows - firstRow - readRow : 0);
#pragma unroll
    for (int index = 0; index < pieceSize; ++index)
        tile[at(readColumn, readRow + index)] = read.values[index];
    __syncthreads();

    const unsigned row = threadIdx.x / (tileColumns / pieceSize);
    const unsigned column = threadIdx.x % (tileColumns / pieceSize) * pieceSize;
    return {pieceOf([&](int index) { return tile[at(column + index, row)]; }), firstRow + row,
            firstColumn + column};
}

// Exactly value / scale, at a third of a division's cost: with a correctly rounded reciprocal, one
// correction by the exact remainder rounds correctly (Markstein).
__device__ __forceinline__ Piece dividedBy(const Piece& piece, float scale) {
    if (scale < 0x1p-60F) // the remainder could underflow
        return pieceOf([&](int index) { return piece.values[index] / scale; });
    const float reciprocal = 1.0F / scale;
    return pieceOf([&](int index) {
        const float quotient = piece.values[index] * reciprocal;
        const float excess = fmaf(quotient, scale, -piece.values[index]);
        // Larger quotients saturate anyway, and an infinite one has no remainder.
        return fabsf(quotient) < 0x1p16F ? fmaf(-excess, reciprocal, quotient) : quotient;
    });
}

__device__ __forceinline__ void storeQuantized(const CastJob& job, std::int64_t row,
                                               std::int64_t column, const Piece& scaled) {
    const bool packs = job.format.element == DataType::E2m1;
    const std::int64_t stride = job.codeColumns + (packs ? job.codeColumns % 2 : 0);
    storeNarrow(job.codes, job.format.element, row * stride + column, job.codeColumns - column,
                scaled, -127);
}

// The two one-byte scale types. `index` is where the scale goes, or negative for all but one lane.
__device__ __forceinline__ Piece scaleByByte(const CastJob& job, const PlacedPiece& placed,
                                             float amax, std::int64_t index) {
    std::uint8_t code = 0;
    float multiplier = 0;
    if (job.format.scaling.withTensorScale) {
        const float tensorScale = nvfp4TensorScale(job.state->amax);
        code = nvfp4ScaleCode(amax, tensorScale);
        multiplier = nvfp4Multiplier(code, tensorScale);
        if (index == 0) {
            job.state->tensorScale = tensorScale;
            job.state->alpha = job.partner ? tensorScale * job.partner->tensorScale : tensorScale;
        }
    } else {
        code = mxScaleCode(amax, job.format.element);
        multiplier = mxMultiplier(code);
    }
    if (index >= 0)
        static_cast<std::uint8_t*>(job.scales)[index] = code;
    return pieceOf([&](int element) { return placed.piece.values[element] * multiplier; });
}

template <bool transposes>
__global__ void __launch_bounds__(castThreads) castKernel(CastJob job, CastGrid grid) {
    const PlacedPiece placed = transposes ? takeTransposed(job, grid) : takeStraight(job, grid);
    const ScaleLayout layout = scaleLayoutOf(job.format.scaling);
    const bool ownsScale = layout == ScaleLayout::Tiled || layout == ScaleLayout::BlockMajor;
    float amax = ownsScale ? maxOverLanes(amaxOf(placed.piece), grid.lanesPerBlock) : 0;
    if (placed.row >= job.rows || placed.column >= job.codeColumns)
        return;

    // Every block length is a power of two.
    const int blockColumns = job.format.scaling.blockColumns;
    const bool hasBlocks = job.format.scaling.granularity == Granularity::Block;
    const std::int64_t block = hasBlocks ? placed.column >> (__ffs(blockColumns) - 1) : 0;
    RowPlace place{0, 0, static_cast<std::int32_t>(job.rows)};
    if (layout == ScaleLayout::BlockMajor && job.places)
        place = job.places[placed.row];
    const std::int64_t index = scaleIndex(layout, placed.row, block, grid.blocksPerRow, place);
    const bool writesScale = placed.column == block * blockColumns &&
                             (layout != ScaleLayout::Single || placed.row == 0) &&
                             (layout != ScaleLayout::Squares || placed.row % 128 == 0);
    Piece scaled;
    if (layout == ScaleLayout::Tiled) {
        scaled = scaleByByte(job, placed, amax, writesScale ? index : -1);
    } else {
        if (!ownsScale)
            amax = job.blockAmaxBits ? floatFromBits(job.blockAmaxBits[index]) : job.state->amax;
        const float scale = floatScale(amax, job.format.element);
        if (writesScale)
            static_cast<float*>(job.scales)[index] = scale;
        scaled = dividedBy(placed.piece, scale);
    }
    storeQuantized(job, placed.row, placed.column, scaled);
}

// Dynamic row scales in one pass over DRAM: what a thread cannot hold it reads again from the
// cache. Knowing the source's width halves the registers that 16-bit pieces take.
template <bool wide>
__global__ void __launch_bounds__(mostRowThreads, wide ? 1 : 2)
    castRowsKernel(CastJob job, int rowThreads) {
    const DataType narrow = job.sourceType == DataType::Fp16 ? DataType::Fp16 : DataType::Bf16;
    const DataType type = wide ? DataType::Fp32 : narrow;
    const std::int64_t row =
        std::int64_t{blockIdx.x} * (blockDim.x / rowThreads) + threadIdx.x / rowThreads;
    const std::int64_t start = threadIdx.x % rowThreads * pieceSize;
    const std::int64_t step = rowThreads * pieceSize;
    const std::int64_t columns = row < job.rows ? job.columns : 0;
    const auto fetch = [&](std::int64_t column) {
        return fetchPiece(job.source, type, row * job.columns + column, columns - column);
    };

    PackedPiece held[heldPieces];
#pragma unroll
    for (int index = 0; index < heldPieces; ++index)
        held[index] = fetch(start + index * step);
    float amax = 0;
#pragma unroll
    for (const PackedPiece& packed : held)
        amax = fmaxf(amax, amaxOf(decodePiece(packed, type)));
    for (std::int64_t column = start + heldPieces * step; column < columns; column += step)
        amax = fmaxf(amax, amaxOf(decodePiece(fetch(column), type)));

    const float scale = floatScale(maxOverThreads(amax, rowThreads), job.format.element);
    if (row >= job.rows)
        return;
    if (start == 0)
        static_cast<float*>(job.scales)[row] = scale;
    for (std::int64_t column = start; column < job.codeColumns; column += step) {
        storeQuantized(job, row, column, dividedBy(decodePiece(held[0], type), scale));
        held[0] = held[1];
        held[1] = fetch(column + heldPieces * step);
    }
}

// The last block to finish publishes the result and clears the scratch, which saves a memset.
__global__ void __launch_bounds__(castThreads) amaxKernel(CastJob job) {
    const std::int64_t count = job.rows * job.columns;
    const std::int64_t step = std::int64_t{gridDim.x} * castThreads * pieceSize;
    float amax = 0;
    for (std::int64_t first = (std::int64_t{blockIdx.x} * castThreads + threadIdx.x) * pieceSize;
         first < count; first += step)
        amax = fmaxf(amax, amaxOf(loadPiece(job.source, job.sourceType, first, count - first)));
    amax = maxOverThreads(amax, castThreads);
    if (threadIdx.x != 0)
        return;
    // Magnitudes order as their bits do.
    atomicMax(&job.state->runningAmaxBits, floatBits(amax));
    __threadfence();
    if (atomicAdd(&job.state->finishedBlocks, 1U) == gridDim.x - 1) {
        __threadfence();
        job.state->amax = floatFromBits(atomicExch(&job.state->runningAmaxBits, 0U));
        atomicExch(&job.state->finishedBlocks, 0U);
    }
}

__global__ void clearKernel(unsigned* words, std::int64_t count) {
    const std::int64_t index = std::int64_t{blockIdx.x} * castThreads + threadIdx.x;
    if (index < count)
        words[index] = 0;
}

template <bool transposes>
__global__ void __launch_bounds__(castThreads) blockAmaxKernel(CastJob job, CastGrid grid) {
    const PlacedPiece placed = transposes ? takeTransposed(job, grid) : takeStraight(job, grid);
    const float amax = maxOverLanes(amaxOf(placed.piece), tileColumns / pieceSize);
    if (placed.row < job.rows && placed.column < job.columns && placed.column % tileColumns == 0) {
        const std::int64_t index = scaleIndex(scaleLayoutOf(job.format.scaling), placed.row,
                                              placed.column / tileColumns, grid.blocksPerRow, {});
        atomicMax(job.blockAmaxBits + index, floatBits(amax));
    }
}

void launchRowCast(const Queue& queue, const CastJob& job) {
    const auto wanted = static_cast<std::uint64_t>(ceilDiv(job.columns, heldPieces * pieceSize));
    const int rowThreads = std::min<std::uint64_t>(std::bit_ceil(wanted), mostRowThreads);
    const int threads = std::max(rowThreads, castThreads);
    launch(isWide(job.sourceType) ? castRowsKernel<true> : castRowsKernel<false>,
           ceilDiv(job.rows, threads / rowThreads), threads, queue, job, rowThreads);
}

} // namespace

void launchAmax(const Queue& queue, const CastJob& job) {
    launch(amaxKernel, blocksFor(queue, job.rows * job.columns, castThreads * pieceSize, 24),
           castThreads, queue, job);
}

void launchCast(const Queue& queue, const CastJob& given) {
    CastJob job = given;
    const Scaling& scaling = job.format.scaling;
    if (scaling.granularity == Granularity::Row && !job.isStatic && !job.transposes)
        return launchRowCast(queue, job);
    if (scaling.granularity == Granularity::Tensor && !job.transposes &&
        job.codeColumns == job.columns) {
        // As one row, odd lengths keep their vector accesses.
        job.columns = job.codeColumns = job.rows * job.columns;
        job.rows = 1;
    }

    CastGrid grid{.lanesPerBlock = std::max(scaling.blockColumns / pieceSize, 1),
                  .blocksPerRow = blocksPerRowOf(scaling, job.codeColumns),
                  .tilesDown = static_cast<unsigned>(ceilDiv(job.rows, tileRows))};
    grid.piecesPerRow =
        ceilDiv(job.codeColumns, grid.lanesPerBlock * pieceSize) * grid.lanesPerBlock;
    const unsigned blocks = job.transposes ? grid.tilesDown * ceilDiv(job.codeColumns, tileColumns)
                                           : ceilDiv(job.rows * grid.piecesPerRow, castThreads);
    if (const std::int64_t count = blockAmaxCount(job); count > 0) {
        launch(clearKernel, ceilDiv(count, castThreads), castThreads, queue, job.blockAmaxBits,
               count);
        launch(job.transposes ? blockAmaxKernel<true> : blockAmaxKernel<false>, blocks, castThreads,
               queue, job, grid);
    } else {
        job.blockAmaxBits = nullptr;
    }
    launch(job.transposes ? castKernel<true> : castKernel<false>, blocks, castThreads, queue, job,
           grid);
}

} // namespace rafter::gpu
