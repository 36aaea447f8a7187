#pragma once

#include "gpu/kernels/held_pieces.h"
#include "gpu/kernels/reductions.h"
#include "gpu/kernels/scalers.h"

// Casts of bf16 and fp16 matrices that consist of whole, aligned pieces. Each is compiled for one
// source type and format, so that it issues few enough instructions to keep up with memory:
// `./dev bench instructions` counts them. A slot past the end loads a valid piece again and stores
// nothing, which keeps branches from between the loads. This file is a part of cast.cu.
namespace rafter::gpu::fast {
namespace {

constexpr int slots = 4; // pieces per thread: 128 bytes in flight
constexpr int threads = 128;
constexpr int amaxSlots = 8; // more, since each block ends with atomics on one address
constexpr int amaxThreads = 256;
// With this limit, which is 64 GiB of source, indices of pieces fit 32 bits even past the end.
constexpr std::int64_t mostPieces = std::int64_t{1} << 31;

__device__ __forceinline__ unsigned atMost(unsigned value, unsigned limit) {
    return value < limit ? value : limit;
}

template <DataType source>
__global__ void __launch_bounds__(amaxThreads) findAmax(CastJob job, unsigned pieces) {
    const unsigned first = blockIdx.x * (amaxThreads * amaxSlots) + threadIdx.x;
    const HeldPieces<source, amaxSlots> held(
        job.source, [&](int slot) { return atMost(first + slot * amaxThreads, pieces - 1); });
    publishAmax(job.state, held.amax(held.peak()));
}

// One scale from state->amax. A static cast with row scales writes it once for each row.
template <DataType source, DataType element>
__global__ void __launch_bounds__(threads)
    castTensor(CastJob job, unsigned pieces, unsigned scaleCount) {
    const unsigned first = blockIdx.x * (threads * slots) + threadIdx.x;
    const HeldPieces<source, slots> held(
        job.source, [&](int slot) { return atMost(first + slot * threads, pieces - 1); });
    const float scale = floatScale(job.state->amax, element);
    const Divider divider(scale);
    const float peak = held.peak();
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
        const unsigned index = first + slot * threads;
        if (index < scaleCount)
            static_cast<float*>(job.scales)[index] = scale;
        if (index < pieces)
            held.template cast<element, true>(slot, peak, divider, job.codes);
    }
}

// Dynamic row scales. The threads along x hold a whole row, so it is read once.
template <DataType source, DataType element>
__global__ void __launch_bounds__(mostBlockThreads)
    castRows(CastJob job, unsigned rows, unsigned piecesPerRow) {
    const unsigned row = blockIdx.x * blockDim.y + threadIdx.y;
    const unsigned rowStart = atMost(row, rows - 1) * piecesPerRow;
    const auto pieceAt = [&](int slot) { return threadIdx.x + slot * blockDim.x; };
    const HeldPieces<source, slots> held(
        job.source, [&](int slot) { return rowStart + atMost(pieceAt(slot), piecesPerRow - 1); });
    const float peak = held.peak();
    const float scale = floatScale(maxOverRow(held.amax(peak)), element);
    if (row >= rows)
        return;
    if (threadIdx.x == 0)
        static_cast<float*>(job.scales)[row] = scale;
    const Divider divider(scale);
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
        if (pieceAt(slot) < piecesPerRow)
            held.template cast<element>(slot, peak, divider, job.codes);
    }
}

// The block scales that have a fast kernel, each with its number of columns.
enum class BlockScale : unsigned { Nvfp4 = 16, Mx = 32, Fp32 = 128 };

// A thread takes the same columns of four neighbouring rows. Their scales are evenly spaced, even
// where matrices are stacked (see rowAlignmentOf), so it finds their place once.
template <DataType source, DataType element, BlockScale kind>
__global__ void __launch_bounds__(threads)
    castBlocks(CastJob job, unsigned rows, unsigned piecesPerRow) {
    constexpr unsigned lanes = static_cast<unsigned>(kind) / pieceSize;
    constexpr ScaleLayout layout =
        kind == BlockScale::Fp32 ? ScaleLayout::BlockMajor : ScaleLayout::Tiled;
    static_assert(rowAlignmentOf(layout) % slots == 0);
    constexpr int scaleStep = scaleIndex(layout, 1, 0, 1, {});

    const unsigned thread = blockIdx.x * threads + threadIdx.x;
    const unsigned firstRow = thread / piecesPerRow * slots;
    const unsigned piece = thread % piecesPerRow;
    const HeldPieces<source, slots> held(job.source, [&](int slot) {
        return atMost(firstRow + slot, rows - 1) * piecesPerRow + piece;
    });
    RowPlace place{0, 0, static_cast<std::int32_t>(rows)};
    if (layout == ScaleLayout::BlockMajor && job.places)
        place = job.places[atMost(firstRow, rows - 1)];
    const std::int64_t firstScale =
        scaleIndex(layout, firstRow, piece / lanes, piecesPerRow / lanes, place);
    const Nvfp4Scales nvfp4(kind == BlockScale::Nvfp4 ? shareTensorScale(job, thread == 0) : 1);

#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
        const float peak = held.peak(slot, slot + 1);
        const float amax = maxOverLanes(held.amax(peak, slot, slot + 1), lanes);
        const auto write = [&]<typename Stored>(Stored stored, const auto& scaler) {
            if (firstRow + slot >= rows)
                return;
            if (piece % lanes == 0)
                (static_cast<Stored*>(job.scales) + firstScale)[slot * scaleStep] = stored;
            held.template cast<element>(slot, peak, scaler, job.codes);
        };
        if constexpr (kind == BlockScale::Fp32) {
            const float scale = floatScale(amax, element);
            write(scale, Divider(scale));
        } else {
            const ByteScale scale =
                kind == BlockScale::Mx ? mxScale(amax, element) : nvfp4.ofBlock(amax);
            write(scale.code, scale);
        }
    }
}

// The number of pieces in the source. Zero unless it has a 16-bit type and consists of whole,
// aligned pieces.
std::int64_t piecesOf(const CastJob& job) {
    const std::int64_t elements = job.rows * job.columns;
    const bool suits = !isWide(job.sourceType) && isAligned(job.source, 16) &&
                       elements % pieceSize == 0 && elements / pieceSize < mostPieces;
    return suits ? elements / pieceSize : 0;
}

using Kernel = void (*)(CastJob, unsigned, unsigned);

template <DataType source>
Kernel blockKernelFor(const OperandFormat& format) {
    using enum DataType;
    const auto is = [&](DataType element, DataType scaleType, BlockScale kind) {
        return format == OperandFormat{element,
                                       {Granularity::Block, scaleType, 1, static_cast<int>(kind),
                                        kind == BlockScale::Nvfp4}};
    };
    if (is(E4m3, Fp32, BlockScale::Fp32))
        return castBlocks<source, E4m3, BlockScale::Fp32>;
    if (is(E4m3, E8m0, BlockScale::Mx))
        return castBlocks<source, E4m3, BlockScale::Mx>;
    if (is(E2m1, E8m0, BlockScale::Mx))
        return castBlocks<source, E2m1, BlockScale::Mx>;
    return is(E2m1, E4m3, BlockScale::Nvfp4) ? castBlocks<source, E2m1, BlockScale::Nvfp4>
                                             : nullptr;
}

template <DataType source>
bool tryCastFrom(const Queue& queue, const CastJob& job, unsigned pieces) {
    using enum DataType;
    const Scaling& scaling = job.format.scaling;
    const auto rows = static_cast<unsigned>(job.rows);
    const auto piecesPerRow = static_cast<unsigned>(job.columns / pieceSize);
    if (scaling.granularity == Granularity::Block) {
        const Kernel kernel = blockKernelFor<source>(job.format);
        if (!kernel || job.columns % scaling.blockColumns != 0)
            return false;
        launch(kernel, ceilDiv(ceilDiv(rows, slots) * piecesPerRow, threads), threads, queue, job,
               rows, piecesPerRow);
        return true;
    }

    const bool isInt8 = job.format.element == Int8;
    const bool perRow = scaling.granularity == Granularity::Row;
    if ((!isInt8 && job.format.element != E4m3) || (perRow && job.columns % pieceSize != 0))
        return false;
    if (!perRow || job.isStatic) {
        launch(isInt8 ? castTensor<source, Int8> : castTensor<source, E4m3>,
               ceilDiv(pieces, threads * slots), threads, queue, job, pieces, perRow ? rows : 1);
        return true;
    }
    if (piecesPerRow > mostBlockThreads * slots)
        return false;
    const dim3 block = blockForRows(ceilDiv(piecesPerRow, slots));
    launch(isInt8 ? castRows<source, Int8> : castRows<source, E4m3>, ceilDiv(rows, block.y), block,
           queue, job, rows, piecesPerRow);
    return true;
}

// These two return false, having launched nothing, if the job needs a general kernel.
bool tryCast(const Queue& queue, const CastJob& job) {
    const auto pieces = static_cast<unsigned>(piecesOf(job));
    if (pieces == 0 || job.transposes || job.codeColumns != job.columns ||
        !isAligned(job.codes, 16))
        return false;
    return job.sourceType == DataType::Fp16 ? tryCastFrom<DataType::Fp16>(queue, job, pieces)
                                            : tryCastFrom<DataType::Bf16>(queue, job, pieces);
}

bool tryAmax(const Queue& queue, const CastJob& job) {
    const auto pieces = static_cast<unsigned>(piecesOf(job));
    if (pieces == 0)
        return false;
    launch(job.sourceType == DataType::Fp16 ? findAmax<DataType::Fp16> : findAmax<DataType::Bf16>,
           ceilDiv(pieces, amaxThreads * amaxSlots), amaxThreads, queue, job, pieces);
    return true;
}

} // namespace
} // namespace rafter::gpu::fast
