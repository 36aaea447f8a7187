// Casts with a scale for each block of a row: fp8-block, MX and nvfp4.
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

// A block's scale is a long chain of dependent steps, so a batch of blocks is worked out side by
// side, one in each lane. The size of a block tells the recipes apart.
constexpr std::int64_t nvfp4Block = 16;
constexpr std::int64_t mxBlock = 32;
constexpr std::int64_t floatScaleBlock = 128;
template <std::int64_t Size>
constexpr std::int64_t batchValues = std::max<std::int64_t>(lanes * Size, 512);
template <std::int64_t Size>
constexpr std::int64_t bytesOfScale = Size == floatScaleBlock ? 4 : 1;

// Finds the amaxes of `Count` blocks. Each block gets lanes / Count consecutive lanes, whose
// maximum is its amax.
template <DataType In, std::int64_t Size, std::int64_t Count, bool SkipsNonFinite>
HWY_INLINE Ints amaxesOfBlocks(const std::byte* data, std::int64_t first) {
    if constexpr (Count == 1) {
        return SkipsNonFinite ? largestIn(In, data, first, Size)
                              : largestBitsIn(In, data, first, Size);
    } else {
#if HWY_TARGET != HWY_SCALAR
        constexpr std::int64_t half = Count / 2;
        const Ints low = amaxesOfBlocks<In, Size, half, SkipsNonFinite>(data, first);
        const Ints high = amaxesOfBlocks<In, Size, half, SkipsNonFinite>(data, first + half * Size);
        return hn::Max(hn::ConcatEven(IntTag(), high, low), hn::ConcatOdd(IntTag(), high, low));
#endif
    }
}

// As the functions of core/quant/scales.h. Stores the scales, and returns what the values are to be
// multiplied by, or for fp32 scales divided by.
template <DataType Element, std::int64_t Size>
HWY_INLINE Floats storeScales(Ints amaxes, float tensorScale, std::byte* scales) {
    const Floats exact = hn::Div(asFloats(amaxes), floats(largestValue(Element)));
    if constexpr (Size == floatScaleBlock) {
        const Floats scale = hn::Max(exact, floats(smallestNormalFloat));
        hn::StoreU(scale, FloatTag(), reinterpret_cast<float*>(scales));
        return scale;
    } else if constexpr (Size == mxBlock) {
        const Ints codes =
            hn::IfThenElseZero(hn::Gt(asInts(exact), ints(0x400000)),
                               hn::ShiftRight<23>(hn::Add(asInts(exact), ints(0x7fffff))));
        storeBytes(codes, scales);
        return asFloats(hn::ShiftLeft<23>(hn::Sub(ints(254), codes)));
    } else {
        const Ints codes = encodeMagnitude<DataType::E4m3>(
            hn::Clamp(hn::Div(exact, floats(tensorScale)), floats(0x1p-6F), floats(448)));
        storeBytes(codes, scales);
        return hn::Div(floats(1 / tensorScale), decodeNormalE4m3(codes));
    }
}

// `data` must be readable for a whole batch. With AssumesFinite, it returns false on meeting NaN or
// an infinity.
template <DataType In, DataType Element, std::int64_t Size, bool AssumesFinite>
HWY_NOINLINE bool encodeBatch(const std::byte* data, std::size_t count, float tensorScale,
                              const Codes out, std::byte* scales) {
    HWY_ALIGN float factors[batchValues<Size> / Size];
    for (std::size_t block = 0; block * Size < count; block += lanes) {
        const Ints amaxes = amaxesOfBlocks<In, Size, lanes, !AssumesFinite>(data, block * Size);
        if (!areFinite(amaxes))
            return false;
        hn::Store(
            storeScales<Element, Size>(amaxes, tensorScale, scales + block * bytesOfScale<Size>),
            FloatTag(), factors + block);
    }
    for (std::size_t index = 0; index < count; index += stretch) {
        prefetchAhead(In, data, index + batchValues<Size>);
        StretchValues scaled;
        StretchCodes codes;
        HWY_UNROLL(4)
        for (std::size_t lane = 0; lane < stretch; lane += lanes) {
            const Floats values = loadAs(In, data, index + lane);
            const Floats factor = floats(factors[index / Size + lane / Size]);
            scaled[lane / lanes] =
                Size == floatScaleBlock ? hn::Div(values, factor) : hn::Mul(values, factor);
            if (!AssumesFinite)
                codes[lane / lanes] = encodeAs(Element, scaled[lane / lanes]);
        }
        std::byte* target = out.data + (Element == DataType::E2m1 ? index / 2 : index);
        if (AssumesFinite)
            storeNumbers<Element, Size == nvfp4Block>(scaled, target, out.streaming);
        else
            storeCodes<Element>(codes, target, out.streaming);
    }
    return true;
}

template <DataType In, DataType Element, std::int64_t Size>
void encodeRun(const Run run, float tensorScale, const Codes codes, std::byte* scales) {
    constexpr std::int64_t batch = batchValues<Size>;
    constexpr std::int64_t batchScaleBytes = batch / Size * bytesOfScale<Size>;
    const auto encode = [=](const std::byte* data, std::int64_t count, const Codes& out,
                            std::byte* own) {
        if (!encodeBatch<In, Element, Size, true>(data, count, tensorScale, out, own))
            encodeBatch<In, Element, Size, false>(data, count, tensorScale, out, own);
    };
    Codes out = codes;
    std::int64_t first = 0;
    for (; first + batch <= run.count; first += batch) {
        encode(run.data + first * bytesOf(In), batch, out, scales);
        out.data += Element == DataType::E2m1 ? batch / 2 : batch;
        scales += batchScaleBytes;
    }
    if (const std::int64_t rest = run.count - first; rest > 0) {
        Tail<batch> tail(In, run.data, first, run.count);
        std::array<std::byte, batchScaleBytes> tailScales{};
        encode(tail.values.data(), roundUp(rest, stretch), {tail.codes.data()}, tailScales.data());
        std::copy_n(tail.codes.data(), rowBytes(Element, rest), out.data);
        std::copy_n(tailScales.data(), ceilDiv(rest, Size) * bytesOfScale<Size>, scales);
    }
}

using BlockKernel = void (*)(Run, float, Codes, std::byte*);

template <DataType In>
BlockKernel blockKernel(DataType element, std::int64_t blockSize) {
    if (blockSize == floatScaleBlock)
        return encodeRun<In, DataType::E4m3, floatScaleBlock>;
    if (blockSize == nvfp4Block)
        return encodeRun<In, DataType::E2m1, nvfp4Block>;
    return element == DataType::E4m3 ? encodeRun<In, DataType::E4m3, mxBlock>
                                     : encodeRun<In, DataType::E2m1, mxBlock>;
}

void encodeBlocks(const Run& run, std::int64_t blockSize, float tensorScale, const Codes& codes,
                  std::byte* scales) {
    const auto choose16 =
        run.type == DataType::Bf16 ? blockKernel<DataType::Bf16> : blockKernel<DataType::Fp16>;
    const auto choose = run.type == DataType::Fp32 ? blockKernel<DataType::Fp32> : choose16;
    choose(codes.element, blockSize)(run, tensorScale, codes, scales);
}

} // namespace rafter::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
