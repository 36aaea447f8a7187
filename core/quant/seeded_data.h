#pragma once

#include "core/workload/workload.h"

#include <span>

namespace rafter {

// Each tensor of a workload draws from its own random stream. Any other number is a valid stream
// too.
namespace stream {
constexpr std::uint64_t activations = 0;
constexpr std::uint64_t weights = 1;
constexpr std::uint64_t bias = 2;
constexpr std::uint64_t gradients = 3;
} // namespace stream

// The `outliers` distribution is normal, except that one value in every outlierPeriod is
// outlierGain times larger.
constexpr std::uint64_t outlierPeriod = 256;
constexpr float outlierGain = 32;

// An endless tensor in which each value depends on its index alone, so that threads can fill parts
// and a check can draw any element again. `normal` has variance 1; `uniform` covers (-1, 1).
class SeededData {
public:
    SeededData(Distribution distribution, std::int64_t seed, std::uint64_t streamId);

    float at(std::int64_t index) const;
    void fill(std::span<float> values, std::int64_t firstIndex = 0) const;

    // Writes `count` values as `type`, which takes rowBytes(type, count) bytes.
    void fillEncoded(DataType type, void* encoded, std::int64_t count,
                     std::int64_t firstIndex = 0) const;

    // 64 random bits, for choosing samples.
    std::uint64_t bitsAt(std::int64_t index) const;

    // Draws the largest magnitude among `count` values without generating them. `index` numbers the
    // draw.
    float drawAmax(double count, std::int64_t index) const;

private:
    Distribution m_distribution;
    std::uint64_t m_key;
};

} // namespace rafter
