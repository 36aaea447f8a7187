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
        prefetchAhead(In, data, first);
        amax = hn::Max(amax, largestIn(In, data, first, stretch));
    }
    if (first == count)
        return largestLane(amax);
    const Tail<> tail(In, data, first, count);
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
        prefetchAhead(In, next ? next : data, first);
        StretchCodes codes;
        HWY_UNROLL(4)
        for (std::int64_t lane = 0; lane < stretch; lane += lanes) {
            const Floats scaled = hn::Div(loadAs(In, data, first + lane), floats(scale));
            codes[lane / lanes] = Element == DataType::Int8 ? encodeUnsignedInt8(scaled, -127)
                                                            : encodeAs(Element, scaled);
        }
        storeStretch(codes, flip, out.data + first, out.streaming);
        if (next)
            amax = hn::Max(amax, largestIn(In, next, first, stretch));
    }
    const float largest = largestLane(amax);
    if (first == count)
        return largest;
    Tail<> tail(In, data, first, count);
    divideRun<In, Element>(tail.values.data(), stretch, scale,
                           {tail.codes.data(), Element, out.unsignedCodes}, nullptr);
    std::copy_n(tail.codes.data(), count - first, out.data + first);
    return next ? std::max(largest, largestOf<In>(next + first * bytesOf(In), count - first)) : 0;
}

// As divideRun() in half the instructions, for whole stretches only. Empty if either run turns out
// to hold NaN or an infinity. With `next`, the scale must cover the run's values, which are not
// clamped.
template <DataType In, DataType Element, bool HasNext>
std::optional<float> divideFiniteRun(const std::byte* data, std::int64_t count, float scale,
                                     const Codes out, const std::byte* next) {
    Ints amax = ints(0);
    Ints seen = ints(0);
    for (std::int64_t first = 0; first < count; first += stretch) {
        prefetchAhead(In, HasNext ? next : data, first);
        StretchValues scaled;
        StretchCodes codes;
        HWY_UNROLL(4)
        for (std::int64_t part = 0; part < stretch / lanes; ++part) {
            Floats& values = scaled[part];
            values = hn::Div(loadAs(In, data, first + part * lanes), floats(scale));
            seen = hn::Max(seen, magnitudeBits(values));
            if (Element == DataType::Int8 && !HasNext)
                values = hn::Min(hn::Max(values, floats(-127)), floats(127));
            codes[part] = hn::And(asInts(hn::Add(values, floats(0x1.8p23F + 128))), ints(0xff));
        }
        if constexpr (Element == DataType::Int8)
            storeStretch(codes, out.unsignedCodes ? 0 : 0x80, out.data + first, out.streaming);
        else
            storeNumbers<Element, !HasNext>(scaled, out.data + first, out.streaming);
        if (HasNext)
            amax = hn::Max(amax, largestBitsIn(In, next, first, stretch));
    }
    return areFinite(hn::Max(amax, seen)) ? std::optional(largestLane(amax)) : std::nullopt;
}

template <DataType In, DataType Element>
float divideTo(const Run& run, float scale, const Codes& codes, const std::byte* next) {
    const auto quick =
        next ? divideFiniteRun<In, Element, true> : divideFiniteRun<In, Element, false>;
    const std::int64_t whole = run.count / stretch * stretch;
    const std::optional<float> amax = quick(run.data, whole, scale, codes, next);
    if (amax && whole == run.count)
        return *amax;
    const std::int64_t done = amax ? whole : 0;
    Codes rest = codes;
    rest.data += done;
    return std::max(amax.value_or(0),
                    divideRun<In, Element>(run.data + done * bytesOf(In), run.count - done, scale,
                                           rest, next ? next + done * bytesOf(In) : nullptr));
}

template <DataType In>
float divideFrom(const Run& run, float scale, const Codes& codes, const std::byte* next) {
    return codes.element == DataType::Int8 ? divideTo<In, DataType::Int8>(run, scale, codes, next)
                                           : divideTo<In, DataType::E4m3>(run, scale, codes, next);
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
