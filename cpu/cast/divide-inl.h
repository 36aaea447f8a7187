// Largest magnitudes, and casts with fp32 scales.
#if defined(RAFTER_CPU_DIVIDE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RAFTER_CPU_DIVIDE_INL_H
#undef RAFTER_CPU_DIVIDE_INL_H
#else
#define RAFTER_CPU_DIVIDE_INL_H
#endif

#include "core/quant/buffers.h"
#include "core/quant/scales.h"
#include "cpu/cast/kernels.h"
#include "cpu/cast/stretch-inl.h"

#include <optional>

HWY_BEFORE_NAMESPACE();
namespace rafter::cpu::simd::HWY_NAMESPACE {

template <DataType In>
float largestOf(const std::byte* data, std::int64_t count) {
    Ints amax = ints(0);
    std::int64_t first = 0;
    for (; first + stretch <= count; first += stretch) {
        const std::int64_t at = interleaved(first, count);
        prefetchAhead(In, data, at);
        amax = hn::Max(amax, largestIn(In, data, at, stretch));
    }
    if (first == count)
        return largestLane(amax);
    const Tail tail(In, data, first, count);
    return std::max(largestLane(amax), largestOf<In>(tail.values.data(), stretch));
}

float largestMagnitude(const Run& run) {
    if (run.type == DataType::Fp32)
        return largestOf<DataType::Fp32>(run.data, run.count);
    return run.type == DataType::Bf16 ? largestOf<DataType::Bf16>(run.data, run.count)
                                      : largestOf<DataType::Fp16>(run.data, run.count);
}

template <DataType In, DataType Element>
float divideRun(const std::byte* data, std::int64_t count, float scale, const Codes out,
                const std::byte* next) {
    const std::uint8_t flip = Element == DataType::Int8 && !out.unsignedCodes ? 0x80 : 0;
    Ints amax = ints(0);
    std::int64_t first = 0;
    for (; first + stretch <= count; first += stretch) {
        const std::int64_t at = interleaved(first, count);
        prefetchAhead(In, next ? next : data, at);
        StretchCodes codes;
        HWY_UNROLL(4)
        for (std::int64_t lane = 0; lane < stretch; lane += lanes) {
            const Floats scaled = hn::Div(loadAs(In, data, at + lane), floats(scale));
            codes[lane / lanes] = Element == DataType::Int8 ? encodeUnsignedInt8(scaled, -127)
                                                            : encodeAs(Element, scaled);
        }
        storeStretch(codes, flip, out.data + at, out.streaming);
        if (next)
            amax = hn::Max(amax, largestIn(In, next, at, stretch));
    }
    const float largest = largestLane(amax);
    if (first == count)
        return largest;
    Tail tail(In, data, first, count);
    divideRun<In, Element>(tail.values.data(), stretch, scale,
                           {tail.codes.data(), Element, out.unsignedCodes}, nullptr);
    std::copy_n(tail.codes.data(), count - first, out.data + first);
    return next ? std::max(largest, largestOf<In>(next + first * bytesOf(In), count - first)) : 0;
}

// Half the instructions of divideRun(), for whole stretches that need no clamping. Empty if either
// run turns out to hold NaN or an infinity.
template <DataType In>
std::optional<float> divideFiniteRun(const std::byte* data, std::int64_t count, float scale,
                                     const Codes out, const std::byte* next) {
    Ints amax = ints(0);
    Ints seen = ints(0);
    for (std::int64_t first = 0; first < count; first += stretch) {
        const std::int64_t at = interleaved(first, count);
        prefetchAhead(In, next, at);
        StretchCodes codes;
        HWY_UNROLL(4)
        for (std::int64_t lane = 0; lane < stretch; lane += lanes) {
            const Floats scaled = hn::Div(loadAs(In, data, at + lane), floats(scale));
            codes[lane / lanes] = hn::Xor(asInts(hn::Add(scaled, floats(0x1.8p23F + 128))),
                                          asInts(floats(0x1.8p23F)));
            seen = hn::Or(seen, codes[lane / lanes]);
            amax = hn::Max(amax, magnitudeBits(loadAs(In, next, at + lane)));
        }
        storeStretch(codes, out.unsignedCodes ? 0 : 0x80, out.data + at, out.streaming);
    }
    const float largest = largestLane(amax);
    const bool allBytes = hn::AllTrue(IntTag(), hn::Eq(hn::ShiftRight<8>(seen), ints(0)));
    return allBytes && isFinite(largest) ? std::optional(largest) : std::nullopt;
}

template <DataType In>
float divideFrom(const Run& run, float scale, const Codes& codes, const std::byte* next) {
    if (next && codes.element == DataType::Int8 && run.count % stretch == 0) {
        if (const auto amax = divideFiniteRun<In>(run.data, run.count, scale, codes, next))
            return *amax;
    }
    const auto kernel = codes.element == DataType::Int8 ? divideRun<In, DataType::Int8>
                                                        : divideRun<In, DataType::E4m3>;
    return kernel(run.data, run.count, scale, codes, next);
}

float encodeDivided(const Run& run, float scale, const Codes& codes, const std::byte* next) {
    if (run.type == DataType::Fp32)
        return divideFrom<DataType::Fp32>(run, scale, codes, next);
    return run.type == DataType::Bf16 ? divideFrom<DataType::Bf16>(run, scale, codes, next)
                                      : divideFrom<DataType::Fp16>(run, scale, codes, next);
}

void raiseToMagnitudes(const Run& given, float* amaxes) {
    const Run run = given;
    std::int64_t index = 0;
    for (; index + lanes <= run.count; index += lanes) {
        const Ints amax = asInts(hn::LoadU(FloatTag(), amaxes + index));
        hn::StoreU(asFloats(hn::Max(amax, finiteMagnitudeBits(loadAs(run.type, run.data, index)))),
                   FloatTag(), amaxes + index);
    }
    for (; index < run.count; ++index) {
        const auto value = static_cast<float>(decodeElement(run.type, run.data, index));
        if (isFinite(value))
            amaxes[index] = std::max(amaxes[index], std::abs(value));
    }
}

void encodeDividedEach(const Run& given, const float* scales, const Codes& codes) {
    const Run run = given;
    std::byte* out = codes.data;
    const std::uint32_t flip = codes.unsignedCodes ? 0 : 0x80;
    std::int64_t index = 0;
    for (; index + lanes <= run.count; index += lanes) {
        const Floats scaled =
            hn::Div(loadAs(run.type, run.data, index), hn::LoadU(FloatTag(), scales + index));
        storeBytes(hn::Xor(encodeUnsignedInt8(scaled, -127), ints(flip)), out + index);
    }
    for (; index < run.count; ++index) {
        const auto value = static_cast<float>(decodeElement(run.type, run.data, index));
        out[index] = static_cast<std::byte>(encodeScaled(DataType::Int8, value / scales[index]) ^
                                            0x80 ^ flip);
    }
}

} // namespace rafter::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
