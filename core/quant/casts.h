#pragma once

#include "core/quant/host_device.h"
#include "core/workload/data_type.h"

// One value to and from its code. Rounding is to nearest, ties to even. Types of 8 bits and fewer
// saturate, e8m0 aside; the 16-bit floats overflow to infinity. A type without NaN takes it as 0.
namespace rafter {

namespace minifloat {

// The magnitude must fit the format once it is rounded.
RAFTER_HOST_DEVICE inline std::uint32_t encode(float magnitude, int mantissaBits, int bias) {
    const int dropped = 23 - mantissaBits;
    const std::uint32_t bits = floatBits(magnitude);
    const auto smallestNormal = static_cast<std::uint32_t>(128 - bias) << 23;
    // Adding a number whose last bit is worth the smallest subnormal lets the hardware round.
    const std::uint32_t aligner = smallestNormal + (static_cast<std::uint32_t>(dropped) << 23);
    const std::uint32_t subnormal = floatBits(magnitude + floatFromBits(aligner)) - aligner;
    const std::uint32_t rounded = bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1);
    const std::uint32_t normal = (rounded - smallestNormal + (1U << 23)) >> dropped;
    return bits < smallestNormal ? subnormal : normal;
}

// The code must be finite and have no sign bit.
RAFTER_HOST_DEVICE inline float decode(std::uint32_t code, int mantissaBits, int bias) {
    const float step = floatFromBits(static_cast<std::uint32_t>(128 - bias - mantissaBits) << 23);
    const auto rebias = static_cast<std::uint32_t>(127 - bias) << 23;
    return code < (1U << mantissaBits) ? static_cast<float>(code) * step
                                       : floatFromBits((code << (23 - mantissaBits)) + rebias);
}

RAFTER_HOST_DEVICE inline std::uint32_t signOf(float value, int position) {
    return floatBits(value) >> 31 << position;
}

RAFTER_HOST_DEVICE inline float withSign(float magnitude, std::uint32_t code, int position) {
    return floatFromBits(floatBits(magnitude) | (code >> position << 31));
}

constexpr std::uint32_t infinityBits = 0x7f800000;
constexpr std::uint32_t nanBits = 0x7fc00000;

} // namespace minifloat

RAFTER_HOST_DEVICE inline std::uint16_t encodeBf16(float value) {
    const std::uint32_t bits = floatBits(value);
    return isNan(value) ? 0x7fc0 : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

RAFTER_HOST_DEVICE inline float decodeBf16(std::uint16_t code) {
    return floatFromBits(static_cast<std::uint32_t>(code) << 16);
}

RAFTER_HOST_DEVICE inline std::uint16_t encodeFp16(float value) {
    const std::uint32_t code = minifloat::encode(clampFloat(fabsf(value), 0, 65536), 10, 15);
    return isNan(value) ? 0x7e00 : minifloat::signOf(value, 15) | code;
}

RAFTER_HOST_DEVICE inline float decodeFp16(std::uint16_t code) {
    const std::uint32_t magnitude = code & 0x7fffU;
    const float value = magnitude < 0x7c00
                            ? minifloat::decode(magnitude, 10, 15)
                            : floatFromBits(minifloat::infinityBits | magnitude << 13);
    return minifloat::withSign(value, code, 15);
}

RAFTER_HOST_DEVICE inline std::uint8_t encodeE4m3(float value) {
    const std::uint32_t code = minifloat::encode(clampFloat(fabsf(value), 0, 448), 3, 7);
    return isNan(value) ? 0x7f : minifloat::signOf(value, 7) | code;
}

RAFTER_HOST_DEVICE inline float decodeE4m3(std::uint8_t code) {
    const std::uint32_t magnitude = code & 0x7fU;
    return magnitude == 0x7f ? floatFromBits(minifloat::nanBits)
                             : minifloat::withSign(minifloat::decode(magnitude, 3, 7), code, 7);
}

RAFTER_HOST_DEVICE inline std::uint8_t encodeE5m2(float value) {
    const std::uint32_t code = minifloat::encode(clampFloat(fabsf(value), 0, 57344), 2, 15);
    return isNan(value) ? 0x7f : minifloat::signOf(value, 7) | code;
}

RAFTER_HOST_DEVICE inline float decodeE5m2(std::uint8_t code) {
    return decodeFp16(code << 8);
}

RAFTER_HOST_DEVICE inline std::uint8_t encodeE2m1(float value) {
    const std::uint32_t code = minifloat::encode(clampFloat(fabsf(value), 0, 6), 1, 1);
    return isNan(value) ? 0 : minifloat::signOf(value, 3) | code;
}

RAFTER_HOST_DEVICE inline float decodeE2m1(std::uint8_t code) {
    return minifloat::withSign(minifloat::decode(code & 7U, 1, 1), code, 3);
}

// The power of two at or above a magnitude; code 255 is NaN.
RAFTER_HOST_DEVICE inline std::uint8_t encodeE8m0Ceil(float value) {
    const std::uint32_t bits = floatBits(fabsf(value));
    const std::uint32_t code = (bits + 0x7fffff) >> 23;
    return bits <= 0x400000 ? 0 : (code > 255 ? 255 : code);
}

// The nearest power of two, ties upward.
RAFTER_HOST_DEVICE inline std::uint8_t encodeE8m0(float value) {
    const std::uint32_t bits = floatBits(fabsf(value));
    const std::uint32_t code = (bits + 0x400000) >> 23;
    return bits <= 0x400000 ? 0 : (code > 255 ? 255 : code);
}

RAFTER_HOST_DEVICE inline float decodeE8m0(std::uint8_t code) {
    const std::uint32_t bits = code == 0 ? 0x400000 : static_cast<std::uint32_t>(code) << 23;
    return floatFromBits(code == 255 ? minifloat::nanBits : bits);
}

RAFTER_HOST_DEVICE inline int roundToInteger(float value, float low, float high) {
    return isNan(value) ? 0 : static_cast<int>(roundSmall(clampFloat(value, low, high)));
}

// Rounds to the ten bits of mantissa that a tf32 unit multiplies.
RAFTER_HOST_DEVICE inline float roundToTf32(float value) {
    const std::uint32_t bits = floatBits(value);
    return isFinite(value) ? floatFromBits((bits + 0xfff + ((bits >> 13) & 1)) & ~0x1fffU) : value;
}

// For any type of 16 bits or fewer; any other keeps the float's own bits. With a constant `type`
// the switch folds away.
RAFTER_HOST_DEVICE inline std::uint32_t encodeAs(DataType type, float value) {
    switch (type) {
    case DataType::Fp16:
        return encodeFp16(value);
    case DataType::Bf16:
        return encodeBf16(value);
    case DataType::Int8:
        return static_cast<std::uint32_t>(roundToInteger(value, -128, 127)) & 0xff;
    case DataType::Int4:
        return static_cast<std::uint32_t>(roundToInteger(value, -8, 7)) & 0xf;
    case DataType::E4m3:
        return encodeE4m3(value);
    case DataType::E5m2:
        return encodeE5m2(value);
    case DataType::E2m1:
        return encodeE2m1(value);
    case DataType::E8m0:
        return encodeE8m0(value);
    default:
        return floatBits(value);
    }
}

RAFTER_HOST_DEVICE inline float decodeAs(DataType type, std::uint32_t code) {
    switch (type) {
    case DataType::Fp16:
        return decodeFp16(code);
    case DataType::Bf16:
        return decodeBf16(code);
    case DataType::Int8:
        return static_cast<float>(static_cast<int>(code ^ 0x80) - 0x80);
    case DataType::Int4:
        return static_cast<float>(static_cast<int>(code ^ 8) - 8);
    case DataType::E4m3:
        return decodeE4m3(code);
    case DataType::E5m2:
        return decodeE5m2(code);
    case DataType::E2m1:
        return decodeE2m1(code);
    case DataType::E8m0:
        return decodeE8m0(code);
    default:
        return floatFromBits(code);
    }
}

RAFTER_HOST_DEVICE inline float roundTo(DataType type, float value) {
    return decodeAs(type, encodeAs(type, value));
}

// The largest finite value; for an integer type, that of its symmetric range.
RAFTER_HOST_DEVICE constexpr float largestValue(DataType type) {
    switch (type) {
    case DataType::Fp16:
        return 65504;
    case DataType::Bf16:
        return 0x1.fep127F;
    case DataType::Int32:
        return 0x1.fffffep30F;
    case DataType::Int8:
        return 127;
    case DataType::Int4:
        return 7;
    case DataType::E4m3:
        return 448;
    case DataType::E5m2:
        return 57344;
    case DataType::E2m1:
        return 6;
    case DataType::E8m0:
        return 0x1p127F;
    default:
        return largestFloat;
    }
}

} // namespace rafter
