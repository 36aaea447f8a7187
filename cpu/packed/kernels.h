#pragma once

#include "core/workload/recipe.h"
#include "cpu/cast/kernels.h"

#include <array>

// Vectorized products of activations and packed weights, on one thread.
//
// Each vector lane works on one output channel, so no sum ever crosses lanes. A *panel* is two
// vectors of channels, a *step* is 8 terms of the sum, and a *slab* is 256.
namespace rafter::cpu::packed {

constexpr std::int64_t stepTerms = 8;
constexpr std::int64_t slabTerms = 256;
constexpr std::int64_t shortestIntegerRun = 32; // the terms are padded to a multiple of this
constexpr std::int64_t panelsAtOnce = 2;        // and the panels to a multiple of this
constexpr std::int64_t tileChannels = 128;      // the most that one call multiplies

std::int64_t vectorLanes(); // of floats, in the instruction set that runs here

// Consecutive panels, as PackedLayout stores them.
struct Panels {
    OperandFormat format;
    const std::byte* codes = nullptr;
    const std::byte* scales = nullptr;
    std::int64_t codeBytes = 0; // of one panel, as is the next
    std::int64_t scaleBytes = 0;
    std::int64_t count = 0;
    std::int64_t terms = 0;
};

// One slab of one row of activations. Rows that are multiplied together lie slab by slab, so that
// a kernel reaches them all from one pointer.
struct FloatSlab {
    std::array<float, slabTerms> values;
};
struct IntegerSlab {
    std::array<std::int8_t, slabTerms> codes;
    // What the sum of each run starts from, to make up for the 8 that is added to every weight.
    std::array<std::int32_t, slabTerms / shortestIntegerRun> starts;
};

// Each fills one slab from up to slabTerms values, and pads it with zeros.
void fillSlab(const simd::Run& values, FloatSlab& slab);
void fillSlab(const simd::Run& codes, const OperandFormat& weights, IntegerSlab& slab);

// From this many rows on, the weights are unpacked once and reused for all rows of float
// activations.
constexpr std::int64_t leastRowsToUnpack = 12;

// `slabs` is [terms / slabTerms, rows]. Writes `sums`, which is [rows, tileChannels], with the
// weights' block or channel scales applied. Returns a power of two by which to multiply them.
float multiply(const FloatSlab* slabs, std::int64_t rows, const Panels& panels, float* sums);
float multiply(const IntegerSlab* slabs, std::int64_t rows, const Panels& panels, float* sums);

} // namespace rafter::cpu::packed
