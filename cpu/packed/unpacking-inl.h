// For many rows: a slab of a panel is unpacked into the first-level cache, and then serves them
// all.
#if defined(RAFTER_CPU_PACKED_UNPACKING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RAFTER_CPU_PACKED_UNPACKING_INL_H
#undef RAFTER_CPU_PACKED_UNPACKING_INL_H
#else
#define RAFTER_CPU_PACKED_UNPACKING_INL_H
#endif

#include "cpu/packed/formats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace rafter::cpu::packed::HWY_NAMESPACE {

// Writes [terms, panelChannels] scaled weights, and prefetches as many codes at `next`.
template <typename F>
HWY_NOINLINE void unpackSlab(const std::byte* codes, const std::byte* scales, const Runs runs,
                             std::int64_t terms, const std::byte* next, float* weights) {
    for (std::int64_t first = 0; first < terms; first += runs.terms, scales += runs.scaleBytes) {
        const Floats factors[] = {F::scales(scales), F::scales(scales + F::scaleVectorBytes)};
        for (std::int64_t step = std::min(runs.terms, terms - first) / stepTerms; step > 0;
             --step) {
            HWY_UNROLL(4)
            for (int line = 0; line < panelVectors * F::stepBytes; line += lineBytes)
                __builtin_prefetch(next + line, 0, 2);
            HWY_UNROLL(4)
            for (int part = 0; part < 2 * panelVectors; ++part) {
                const int half = part / panelVectors;
                const int vector = part % panelVectors;
                const auto quad = F::quad(codes + vector * F::stepBytes, half);
                HWY_UNROLL(4)
                for (int term = 0; term < 4; ++term)
                    hn::Store(hn::Mul(F::term(quad, term), factors[vector]), FloatTag(),
                              weights + (4 * half + term) * panelChannels + vector * lanes);
            }
            codes += panelVectors * F::stepBytes;
            next += panelVectors * F::stepBytes;
            weights += stepTerms * panelChannels;
        }
    }
}

template <int Rows>
HWY_NOINLINE void multiplySlab(const FloatSlab* slabs, const float* weights, std::int64_t terms,
                               float* sums) {
    Floats partial[Rows][panelVectors];
    HWY_UNROLL(6)
    for (int row = 0; row < Rows; ++row) {
        partial[row][0] = partial[row][1] = floats(0);
        __builtin_prefetch(sums + row * tileChannels);
    }
    const float* inputs = slabs->values.data();
    // The next rows lie straight after these, and come from the second-level cache meanwhile.
    const float* next = inputs + Rows * slabTerms;
    for (const float* end = inputs + terms; inputs < end; inputs += 2, next += 2 * Rows) {
        __builtin_prefetch(next);
        HWY_UNROLL(2)
        for (int term = 0; term < 2; ++term, weights += panelChannels) {
            const Floats low = hn::Load(FloatTag(), weights);
            const Floats high = hn::Load(FloatTag(), weights + lanes);
            HWY_UNROLL(6)
            for (int row = 0; row < Rows; ++row) {
                const Floats input = floats(inputs[row * slabTerms + term]);
                partial[row][0] = hn::MulAdd(low, input, partial[row][0]);
                partial[row][1] = hn::MulAdd(high, input, partial[row][1]);
            }
        }
    }
    HWY_UNROLL(6)
    for (int row = 0; row < Rows; ++row) {
        addScaled(partial[row][0], floats(1), sums + row * tileChannels);
        addScaled(partial[row][1], floats(1), sums + row * tileChannels + lanes);
    }
}

// Six rows fill the registers of AVX2. With at least leastRowsToUnpack rows, an even split gives
// each call four or more.
void multiplyAllRows(const FloatSlab* slabs, std::int64_t rows, const float* weights,
                     std::int64_t terms, float* sums) {
    static constexpr std::array kernels = {multiplySlab<4>, multiplySlab<5>, multiplySlab<6>};
    const std::int64_t shares = ceilDiv(rows, 6);
    const std::int64_t fewest = rows / shares;
    const std::int64_t longerShares = rows % shares;
    for (std::int64_t share = 0, row = 0; share < shares; ++share) {
        const std::int64_t count = fewest + (share < longerShares);
        kernels[count - 4](slabs + row, weights, terms, sums + row * tileChannels);
        row += count;
    }
}

template <typename F>
void multiplyUnpacking(const FloatSlab* slabs, std::int64_t rows, const Panels& panels,
                       float* sums) {
    constexpr std::int64_t slabBytes = slabTerms / stepTerms * panelVectors * F::stepBytes;
    const Runs runs(panels.format.scaling, F::scaleVectorBytes);
    const std::int64_t slabScaleBytes = slabTerms / runs.terms * runs.scaleBytes;
    HWY_ALIGN float weights[slabTerms * panelChannels];
    for (std::int64_t slab = 0; slab * slabTerms < panels.terms; ++slab) {
        const std::int64_t terms = std::min(slabTerms, panels.terms - slab * slabTerms);
        for (std::int64_t panel = 0; panel < panels.count; ++panel) {
            const std::int64_t nextPanel = panel + 1 < panels.count ? panel + 1 : 0;
            const std::int64_t nextSlab = nextPanel > 0 ? slab : slab + 1;
            const std::byte* nextScales =
                panels.scales + nextPanel * panels.scaleBytes + nextSlab * slabScaleBytes;
            for (std::int64_t line = 0; line <= slabScaleBytes; line += lineBytes)
                __builtin_prefetch(nextScales + line);
            unpackSlab<F>(panels.codes + panel * panels.codeBytes + slab * slabBytes,
                          panels.scales + panel * panels.scaleBytes + slab * slabScaleBytes, runs,
                          terms, panels.codes + nextPanel * panels.codeBytes + nextSlab * slabBytes,
                          weights);
            multiplyAllRows(slabs + slab * rows, rows, weights, terms,
                            sums + panel * panelChannels);
        }
    }
}

} // namespace rafter::cpu::packed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
