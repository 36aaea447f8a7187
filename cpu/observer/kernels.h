#pragma once

#include "core/quant/histogram_math.h"
#include "core/workload/data_type.h"

namespace rafter::cpu {

// The widest tile that the column kernels take: their accumulators must stay in L1.
constexpr std::int64_t tileColumns = 2048;

// Neighbouring values count into different copies of a bin, so that a run of equal values is not
// one long chain of dependent additions.
constexpr int binCopies = 4;

// Part of a matrix. `stride` is in elements.
struct Tile {
    std::int64_t rows = 0;
    std::int64_t stride = 0;
    std::int64_t width = 0;
};

// Single-threaded loops over one element type. The scans widen the ranges that they are given.
struct ObserverKernels {
    // Runs that follow one another, each with a range of its own.
    void (*scanRuns)(const void* data, std::int64_t runLength, std::int64_t runCount,
                     ValueRange* ranges, NonFiniteCounts& nonFinite);
    void (*scanColumns)(const void* data, const Tile& tile, ValueRange* ranges,
                        NonFiniteCounts& nonFinite);

    // Into counts[bin * binCopies + copy]. What is not finite goes to one more bin at the end.
    void (*countBins)(const void* data, std::int64_t count, const Binning& binning,
                      std::uint32_t* counts);

    // Also empties `batch`.
    void (*trackRanges)(ValueRange* state, ValueRange* batch, std::int64_t count, float momentum);
    void (*chooseAllParams)(const ValueRange* ranges, QuantParams* params, std::int64_t count,
                            CodeRange codes);

    void (*fakeQuantizeRuns)(const void* input, void* output, std::int64_t runLength,
                             std::int64_t runCount, const QuantParams* params, CodeRange codes);
    void (*fakeQuantizeColumns)(const void* input, void* output, const Tile& tile,
                                const QuantParams* params, CodeRange codes);
};

// For fp32, fp16 or bf16, in the best instruction set that this processor has.
const ObserverKernels& observerKernels(DataType type);

} // namespace rafter::cpu
