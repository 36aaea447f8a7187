#pragma once

#include <cmath>

namespace rafter::gpu {

// Divides many values by one positive scale of at most 2^126.
class Divider {
public:
    // Below this scale, the remainder in quickly() could underflow.
    static constexpr float smallestQuickScale = 0x1p-60F;

    __device__ explicit Divider(float scale) : m_scale(scale), m_reciprocal(1.0F / scale) {}

    __device__ float scale() const { return m_scale; }
    __device__ float reciprocal() const { return m_reciprocal; }

    // Whether quickly() is valid for magnitudes up to `amax`. The quotient must not overflow. A
    // tiny scale qualifies if every quotient rounds to a code of zero, which matters because a
    // block of zeros has the smallest scale of all.
    __device__ bool isQuickFor(float amax) const {
        return roughly(amax) < (m_scale < smallestQuickScale ? 0x1p-24F : 0x1p16F);
    }

    __device__ float roughly(float value) const { return value * m_reciprocal; }

    // A third of a division's cost: with a correctly rounded reciprocal, one correction by the
    // exact remainder rounds correctly (Markstein).
    __device__ float quickly(float value) const {
        const float quotient = roughly(value);
        return fmaf(-fmaf(quotient, m_scale, -value), m_reciprocal, quotient);
    }

    __device__ float exactly(float value) const { return value / m_scale; }

private:
    float m_scale;
    float m_reciprocal;
};

} // namespace rafter::gpu
