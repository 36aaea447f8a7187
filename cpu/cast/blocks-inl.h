// Casts with one-byte block scales: MX and nvfp4.
#if defined(RAFTER_CPU_BLOCKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RAFTER_CPU_BLOCKS_INL_H
#undef RAFTER_CPU_BLOCKS_INL_H
#else
#define RAFTER_CPU_BLOCKS_INL_H
#endif

#include "core/quant/scales.h"
#include "cpu/cast/kernels.h"
#include "cpu/cast/stretch-inl.h"

HWY_BEFORE_NAMESPACE();
namespace rafter::cpu::simd::HWY_NAMESPACE {

HWY_INLINE void storeNibbles(const StretchCodes& codes, std::byte* packed) {
    std::array<std::uint64_t, stretch / 8> words{};
    storeStretch(codes, 0, reinterpret_cast<std::byte*>(words.data()), false);
    for (std::uint64_t word : words) {
        word = (word | word >> 4) & 0x00ff00ff00ff00ff;
        word = (word | word >> 8) & 0x0000ffff0000ffff;
        word |= word >> 16;
        std::memcpy(packed, &word, 4);
        packed += 4;
    }
}

// Of whole stretches. A block's scale is a long chain of dependent steps, so a batch of them is
// worked out side by side.
template <DataType In, DataType Element, std::int64_t Size>
void encodeStretches(const Run run, float tensorScale, const Codes out, std::byte* scaleCodes,
                     std::int64_t firstValue) {
    constexpr std::int64_t batch = 8;
    std::array<float, batch> multipliers{};
    for (std::int64_t first = 0; first < run.count; first += batch * Size) {
        const std::int64_t count = std::min(batch * Size, run.count - first);
        for (std::int64_t index = 0; index < count; index += Size)
            multipliers[index / Size] = largestLane(largestIn(In, run.data, first + index, Size));
        for (std::int64_t block = 0; block < count / Size; ++block) {
            const float amax = multipliers[block];
            const std::uint8_t code =
                Size == 32 ? mxScaleCode(amax, Element) : nvfp4ScaleCode(amax, tensorScale);
            multipliers[block] =
                Size == 32 ? mxMultiplier(code) : nvfp4Multiplier(code, tensorScale);
            scaleCodes[tiledScaleOffset(0, (firstValue + first) / Size + block, 0)] =
                std::byte{code};
        }
        for (std::int64_t index = 0; index < count; index += stretch) {
            prefetchAhead(In, run.data, first + index);
            StretchCodes codes;
            HWY_UNROLL(4)
            for (std::int64_t lane = 0; lane < stretch; lane += lanes) {
                const Floats multiplier = floats(multipliers[(index + lane) / Size]);
                codes[lane / lanes] = encodeAs(
                    Element, hn::Mul(loadAs(In, run.data, first + index + lane), multiplier));
            }
            if (Element == DataType::E2m1)
                storeNibbles(codes, out.data + (first + index) / 2);
            else
                storeStretch(codes, 0, out.data + first + index, out.streaming);
        }
    }
}

using BlockKernel = void (*)(Run, float, Codes, std::byte*, std::int64_t);

template <DataType In>
BlockKernel blockKernel(DataType element, bool nvfp4) {
    if (nvfp4)
        return encodeStretches<In, DataType::E2m1, 16>;
    return element == DataType::E4m3 ? encodeStretches<In, DataType::E4m3, 32>
                                     : encodeStretches<In, DataType::E2m1, 32>;
}

void encodeBlocks(const Run& run, float tensorScale, const Codes& codes, std::byte* scaleCodes) {
    const auto choose16 =
        run.type == DataType::Bf16 ? blockKernel<DataType::Bf16> : blockKernel<DataType::Fp16>;
    const auto choose = run.type == DataType::Fp32 ? blockKernel<DataType::Fp32> : choose16;
    const auto kernel = choose(codes.element, tensorScale > 0);
    const std::int64_t whole = run.count / stretch * stretch;
    kernel({run.data, run.type, whole}, tensorScale, codes, scaleCodes, 0);
    if (whole == run.count)
        return;
    Tail tail(run.type, run.data, whole, run.count);
    kernel({tail.values.data(), run.type, stretch}, tensorScale, {tail.codes.data()}, scaleCodes,
           whole);
    std::copy_n(tail.codes.data(), rowBytes(codes.element, run.count - whole),
                codes.data + rowBytes(codes.element, whole));
}

} // namespace rafter::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
