// For a few rows: each weight is unpacked in a register and multiplied at once.
#if defined(RAFTER_CPU_PACKED_STREAMING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RAFTER_CPU_PACKED_STREAMING_INL_H
#undef RAFTER_CPU_PACKED_STREAMING_INL_H
#else
#define RAFTER_CPU_PACKED_STREAMING_INL_H
#endif

#include "cpu/packed/formats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace rafter::cpu::packed::HWY_NAMESPACE {

constexpr std::int64_t prefetchBytes = 1024;

// A few rows by a few panels, over all terms.
template <typename Slab>
struct Strip {
    const Slab* slabs = nullptr; // of the first row
    std::int64_t slabStride = 0;
    const std::byte* codes = nullptr;
    const std::byte* scales = nullptr;
    float* sums = nullptr;
};

// Calls `kernel` for each strip. Rows are divided evenly, since a strip of one row is slow.
template <typename Slab, typename Kernel>
void forEachStrip(const Slab* slabs, std::int64_t rows, const Panels& panels, float* sums,
                  const Kernel& kernel) {
    const int shares = ceilDiv(rows, 4);
    for (int share = 0; share < shares; ++share) {
        const IndexRange own = evenShare(rows, share, shares);
        for (std::int64_t panel = 0; panel < panels.count; panel += own.size() <= 2 ? 2 : 1) {
            kernel(own.size(), {slabs + own.begin, rows, panels.codes + panel * panels.codeBytes,
                                panels.scales + panel * panels.scaleBytes,
                                sums + own.begin * tileChannels + panel * panelChannels});
        }
    }
}

// Up to two rows take two panels, so that enough sums are in flight to hide their latency.
template <int Rows>
constexpr int stripVectors = Rows <= 2 ? 2 * panelVectors : panelVectors;

template <typename F, int Rows>
HWY_NOINLINE void streamStrip(const Strip<FloatSlab> strip, const Panels& panels) {
    constexpr int vectors = stripVectors<Rows>;
    const Runs runs(panels.format.scaling, F::scaleVectorBytes);
    const std::int64_t terms = panels.terms;
    const std::int64_t codeBytes = panels.codeBytes;
    const std::int64_t scaleBytes = panels.scaleBytes;
    const std::byte* codes = strip.codes;
    const std::byte* scales = strip.scales;
    for (std::int64_t first = 0; first < terms; first += runs.terms, scales += runs.scaleBytes) {
        Floats partial[Rows][vectors];
        HWY_UNROLL(4)
        for (int row = 0; row < Rows; ++row) {
            HWY_UNROLL(4)
            for (int vector = 0; vector < vectors; ++vector)
                partial[row][vector] = floats(0);
        }
        const float* inputs =
            strip.slabs[first / slabTerms * strip.slabStride].values.data() + first % slabTerms;
        const float* end = inputs + std::min(runs.terms, terms - first);
        for (; inputs < end; inputs += stepTerms, codes += panelVectors * F::stepBytes) {
            HWY_UNROLL(2)
            for (int panel = 0; panel < vectors / panelVectors; ++panel) {
                HWY_UNROLL(4)
                for (int line = 0; line < panelVectors * F::stepBytes; line += lineBytes)
                    __builtin_prefetch(codes + panel * codeBytes + prefetchBytes + line);
            }
            HWY_UNROLL(2)
            for (int half = 0; half < 2; ++half) {
                typename F::Quad quads[vectors];
                HWY_UNROLL(4)
                for (int vector = 0; vector < vectors; ++vector)
                    quads[vector] = F::quad(codes + vector / panelVectors * codeBytes +
                                                vector % panelVectors * F::stepBytes,
                                            half);
                HWY_UNROLL(4)
                for (int term = 0; term < 4; ++term) {
                    HWY_UNROLL(4)
                    for (int vector = 0; vector < vectors; ++vector) {
                        const Floats weights = F::term(quads[vector], term);
                        HWY_UNROLL(4)
                        for (int row = 0; row < Rows; ++row)
                            partial[row][vector] = hn::MulAdd(
                                weights, floats(inputs[row * slabTerms + 4 * half + term]),
                                partial[row][vector]);
                    }
                }
            }
        }
        HWY_UNROLL(4)
        for (int vector = 0; vector < vectors; ++vector) {
            const std::byte* own = scales + vector / panelVectors * scaleBytes +
                                   vector % panelVectors * F::scaleVectorBytes;
            if (vector % panelVectors == 0)
                __builtin_prefetch(own + 4 * lineBytes);
            const Floats factors = F::scales(own);
            HWY_UNROLL(4)
            for (int row = 0; row < Rows; ++row)
                addScaled(partial[row][vector], factors,
                          strip.sums + row * tileChannels + vector * lanes);
        }
    }
}

template <typename F>
void multiplyStreaming(const FloatSlab* slabs, std::int64_t rows, const Panels& panels,
                       float* sums) {
    static constexpr std::array kernels = {streamStrip<F, 1>, streamStrip<F, 2>, streamStrip<F, 3>,
                                           streamStrip<F, 4>};
    forEachStrip(slabs, rows, panels, sums, [&](std::int64_t count, const Strip<FloatSlab>& strip) {
        kernels[count - 1](strip, panels);
    });
}

} // namespace rafter::cpu::packed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
