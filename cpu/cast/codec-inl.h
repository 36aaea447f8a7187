// The casts of core/quant/casts.h on vectors. Highway includes this once for each instruction set.
#if defined(RAFTER_CPU_CODEC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RAFTER_CPU_CODEC_INL_H
#undef RAFTER_CPU_CODEC_INL_H
#else
#define RAFTER_CPU_CODEC_INL_H
#endif

#include "core/quant/casts.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rafter::cpu::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, 16>;
using IntTag = hn::Rebind<std::int32_t, FloatTag>;
using HalfTag = hn::Rebind<std::uint16_t, FloatTag>;
using ByteTag = hn::Rebind<std::uint8_t, FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;

constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(FloatTag()));

HWY_INLINE Floats floats(float value) {
    return hn::Set(FloatTag(), value);
}

HWY_INLINE Ints ints(std::uint32_t value) {
    return hn::Set(IntTag(), static_cast<std::int32_t>(value));
}

HWY_INLINE Ints asInts(Floats values) {
    return hn::BitCast(IntTag(), values);
}

HWY_INLINE Floats asFloats(Ints bits) {
    return hn::BitCast(FloatTag(), bits);
}

HWY_INLINE Ints magnitudeBits(Floats values) {
    return hn::And(asInts(values), ints(0x7fffffff));
}

// Magnitudes compare as their bits do. Zero for NaN and infinities.
HWY_INLINE Ints finiteMagnitudeBits(Floats values) {
    const Ints bits = magnitudeBits(values);
    return hn::IfThenElseZero(hn::Lt(bits, ints(minifloat::infinityBits)), bits);
}

HWY_INLINE float largestLane(Ints amax) {
    return hn::GetLane(asFloats(hn::MaxOfLanes(IntTag(), amax)));
}

HWY_INLINE Floats decodeFp16(Ints codes) {
    const Ints magnitude = hn::And(codes, ints(0x7fff));
    const Ints shifted = hn::ShiftLeft<13>(magnitude);
    const Ints subnormal = asInts(hn::Mul(hn::ConvertTo(FloatTag(), magnitude), floats(0x1p-24F)));
    const Ints rebias =
        hn::IfThenElse(hn::Lt(magnitude, ints(0x7c00)), ints(112U << 23), ints(224U << 23));
    const Ints bits =
        hn::IfThenElse(hn::Lt(magnitude, ints(0x400)), subnormal, hn::Add(shifted, rebias));
    return asFloats(hn::Or(bits, hn::ShiftLeft<16>(hn::And(codes, ints(0x8000)))));
}

// The codes must be positive and normal, as nvfp4's scales are.
HWY_INLINE Floats decodeNormalE4m3(Ints codes) {
    return asFloats(hn::Add(hn::ShiftLeft<20>(codes), ints(120U << 23)));
}

// With a constant `type` the branches fold away, here and below.
HWY_INLINE Floats loadAs(DataType type, const std::byte* data, std::int64_t index) {
    if (type == DataType::Fp32)
        return hn::LoadU(FloatTag(), reinterpret_cast<const float*>(data) + index);
    if (type == DataType::Int32) {
        return hn::ConvertTo(
            FloatTag(), hn::LoadU(IntTag(), reinterpret_cast<const std::int32_t*>(data) + index));
    }
    const Ints codes = hn::PromoteTo(
        IntTag(), hn::LoadU(HalfTag(), reinterpret_cast<const std::uint16_t*>(data) + index));
    return type == DataType::Bf16 ? asFloats(hn::ShiftLeft<16>(codes)) : decodeFp16(codes);
}

HWY_INLINE Ints unlessNan(Floats values, Ints codes, std::uint32_t nanCode) {
    return hn::IfThenElse(hn::Gt(magnitudeBits(values), ints(minifloat::infinityBits)),
                          ints(nanCode), codes);
}

template <int Dropped>
HWY_INLINE Ints roundedBits(Ints magnitude) {
    const Ints odd = hn::And(hn::ShiftRight<Dropped>(magnitude), ints(1));
    return hn::ShiftRight<Dropped>(
        hn::Add(hn::Add(magnitude, odd), ints((1U << (Dropped - 1)) - 1)));
}

template <int SignPosition>
HWY_INLINE Ints withSign(Ints codes, Floats values) {
    return hn::Or(codes, hn::And(hn::ShiftRight<31>(asInts(values)), ints(1U << SignPosition)));
}

template <int SignPosition, int MantissaBits, int Bias>
HWY_INLINE Ints encodeMinifloat(Floats values, float largest, std::uint32_t nanCode) {
    constexpr int dropped = 23 - MantissaBits;
    constexpr std::uint32_t smallestNormal = (128U - Bias) << 23;
    const Ints bits = hn::Min(magnitudeBits(values), asInts(floats(largest)));
    const Ints aligner = ints(smallestNormal + (dropped << 23));
    const Ints subnormal = hn::Sub(asInts(hn::Add(asFloats(bits), asFloats(aligner))), aligner);
    const Ints normal = hn::Sub(roundedBits<dropped>(bits), ints((127U - Bias) << MantissaBits));
    const Ints codes = hn::IfThenElse(hn::Lt(bits, ints(smallestNormal)), subnormal, normal);
    return unlessNan(values, withSign<SignPosition>(codes, values), nanCode);
}

// The code of a magnitude that rounds into the format's range, in a third of the instructions of
// encodeMinifloat(). Adding a large multiple of its power of two lets the hardware round. The sum
// then has the code's mantissa in its lowest bits, and the code's exponent, less a constant, in its
// own exponent.
template <DataType Element>
HWY_INLINE Ints encodeMagnitude(Floats magnitude) {
    constexpr int mantissaBits = Element == DataType::E4m3 ? 3 : 1;
    constexpr int dropped = 23 - mantissaBits;
    constexpr std::uint32_t leastExponent = Element == DataType::E4m3 ? 121 : 127;
    // Starting the sum's lowest bits at this even number cancels that constant, modulo 256.
    constexpr std::uint32_t start = -((leastExponent + dropped) << mantissaBits) % 256;
    constexpr float multiple = static_cast<float>((1U << 23) + start) / (1 << mantissaBits);
    const Ints power =
        hn::Max(hn::And(asInts(magnitude), ints(0x7f800000)), ints(leastExponent << 23));
    const Ints sum = asInts(hn::MulAdd(asFloats(power), floats(multiple), magnitude));
    return hn::And(hn::Add(sum, hn::ShiftRight<dropped>(sum)), ints(0xff));
}

// Rounds to an integer from `lowest` to 127, and adds 128.
HWY_INLINE Ints encodeUnsignedInt8(Floats values, float lowest) {
    const Floats numbers = hn::IfThenElseZero(hn::Eq(values, values), values);
    const Floats clamped = hn::Min(hn::Max(numbers, floats(lowest)), floats(127));
    // As in roundSmall(), the sum has no fraction, and its low bits are the integer.
    return hn::And(asInts(hn::Add(clamped, floats(0x1.8p23F + 128))), ints(0xff));
}

HWY_INLINE Ints encodeAs(DataType type, Floats values) {
    switch (type) {
    case DataType::Bf16: {
        const Ints magnitude = hn::Min(magnitudeBits(values), ints(minifloat::infinityBits));
        return unlessNan(values, withSign<15>(roundedBits<16>(magnitude), values), 0x7fc0);
    }
    case DataType::Fp16:
        return encodeMinifloat<15, 10, 15>(values, 65536, 0x7e00);
    case DataType::E4m3:
        return encodeMinifloat<7, 3, 7>(values, 448, 0x7f);
    case DataType::E5m2:
        return encodeMinifloat<7, 2, 15>(values, 57344, 0x7f);
    case DataType::E2m1:
        return encodeMinifloat<3, 1, 1>(values, 6, 0);
    default:
        return hn::Xor(encodeUnsignedInt8(values, -128), ints(0x80));
    }
}

HWY_INLINE void storeBytes(Ints codes, std::byte* data) {
    hn::StoreU(hn::DemoteTo(ByteTag(), codes), ByteTag(), reinterpret_cast<std::uint8_t*>(data));
}

HWY_INLINE void storeAs(DataType type, Floats values, std::byte* data, std::int64_t index) {
    if (type == DataType::Fp32) {
        hn::StoreU(values, FloatTag(), reinterpret_cast<float*>(data) + index);
    } else if (type == DataType::Bf16 || type == DataType::Fp16) {
        hn::StoreU(hn::DemoteTo(HalfTag(), encodeAs(type, values)), HalfTag(),
                   reinterpret_cast<std::uint16_t*>(data) + index);
    } else {
        storeBytes(encodeAs(type, values), data + index);
    }
}

} // namespace rafter::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
