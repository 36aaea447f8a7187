#pragma once

#include "core/quant/casts.h"

// From the largest magnitude of a block (its amax) to its scale, and from a value to its code.
// No scale is ever zero, so zeros stay zeros and finite values never become NaN.
namespace rafter {

// For fp32 scales. Elements are value / scale: a reciprocal would round differently.
RAFTER_HOST_DEVICE inline float floatScale(float amax, DataType element) {
    return clampFloat(amax / largestValue(element), smallestNormalFloat, largestFloat);
}

// The e8m0 code of an MX block, by the rceil rule. Elements are value * mxMultiplier(code).
RAFTER_HOST_DEVICE inline std::uint8_t mxScaleCode(float amax, DataType element) {
    return encodeE8m0Ceil(amax / largestValue(element));
}

RAFTER_HOST_DEVICE inline float mxMultiplier(std::uint8_t code) {
    return decodeE8m0(code == 255 ? 255 : 254 - code);
}

// nvfp4's fp32 scale. Its lower limit keeps nvfp4Multiplier() finite.
RAFTER_HOST_DEVICE inline float nvfp4TensorScale(float tensorAmax) {
    return clampFloat(tensorAmax / (448.0F * 6.0F), 0x1p-120F, largestFloat);
}

// The e4m3 code of an nvfp4 block. Elements are value * nvfp4Multiplier(code, tensorScale).
RAFTER_HOST_DEVICE inline std::uint8_t nvfp4ScaleCode(float amax, float tensorScale) {
    return encodeE4m3(clampFloat(amax / 6.0F / tensorScale, 0x1p-6F, 448));
}

RAFTER_HOST_DEVICE inline float nvfp4Multiplier(std::uint8_t code, float tensorScale) {
    return 1.0F / tensorScale / decodeE4m3(code);
}

// The code of a value that has been scaled. Integers keep to their symmetric range.
RAFTER_HOST_DEVICE inline std::uint32_t encodeScaled(DataType element, float scaled) {
    return encodeAs(element, clampFloat(scaled, -largestValue(element), largestValue(element)));
}

// Tensor cores read one-byte block scales in tiles of 128 rows by 4 scales, padded with zeros.
RAFTER_HOST_DEVICE constexpr std::int64_t tiledScaleBytes(std::int64_t rows,
                                                          std::int64_t scalesPerRow) {
    return 512 * ((rows + 127) / 128) * ((scalesPerRow + 3) / 4);
}

RAFTER_HOST_DEVICE constexpr std::int64_t tiledScaleOffset(std::int64_t row, std::int64_t column,
                                                           std::int64_t scalesPerRow) {
    const std::int64_t tile = row / 128 * ((scalesPerRow + 3) / 4) + column / 4;
    return 512 * tile + 16 * (row % 32) + 4 * (row % 128 / 32) + column % 4;
}

} // namespace rafter
