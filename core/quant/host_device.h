#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

// Marks the arithmetic that CUDA kernels share with the reference. It is bit exact on a device
// only when compiled with --fmad=false and without fast math.
#ifdef __CUDACC__
#define RAFTER_HOST_DEVICE __host__ __device__
#else
#define RAFTER_HOST_DEVICE
#endif

namespace rafter {

constexpr float largestFloat = 0x1.fffffep127F;
constexpr float smallestNormalFloat = 0x1p-126F;

RAFTER_HOST_DEVICE inline std::uint32_t floatBits(float value) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

RAFTER_HOST_DEVICE inline float floatFromBits(std::uint32_t bits) {
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

RAFTER_HOST_DEVICE inline bool isNan(float value) {
    return value != value;
}
RAFTER_HOST_DEVICE inline bool isFinite(float value) {
    return fabsf(value) <= largestFloat;
}

// A NaN passes through.
RAFTER_HOST_DEVICE inline float clampFloat(float value, float low, float high) {
    const float raised = value < low ? low : value;
    return raised > high ? high : raised;
}

// Ties go to even. For magnitudes below 2^22, and much cheaper than a call to nearbyintf.
RAFTER_HOST_DEVICE inline float roundSmall(float value) {
    constexpr float noFractionBits = 0x1.8p23F;
    return (value + noFractionBits) - noFractionBits;
}

} // namespace rafter
