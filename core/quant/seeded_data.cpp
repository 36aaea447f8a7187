#include "core/quant/seeded_data.h"

#include "core/quant/buffers.h"
#include "core/quant/host_device.h"

#include <algorithm>
#include <array>
#include <numbers>

namespace rafter {
namespace {

// The output function of the SplitMix64 generator.
constexpr std::uint64_t mixBits(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

constexpr std::uint64_t counterStep = 0x9e3779b97f4a7c15;

// The magnitude that a standard normal value exceeds with this probability.
double normalMagnitude(double probability) {
    // The logarithm of the tail is concave, so Newton's method converges from this upper bound.
    double magnitude = std::sqrt(-2 * std::log(probability));
    for (int step = 0; step < 5; ++step) {
        const double tail = std::erfc(magnitude / std::numbers::sqrt2);
        const double density = std::sqrt(2 / std::numbers::pi * std::exp(-magnitude * magnitude));
        magnitude += std::log(tail / probability) * tail / density;
    }
    return magnitude;
}

// Normal values interpolate between quantiles, except in the tail, where that would be too coarse.
constexpr int quantileBits = 11;
constexpr int quantileCount = 1 << quantileBits;
using Quantiles = std::array<float, quantileCount + 1>;

const Quantiles& normalQuantiles() {
    static const Quantiles quantiles = [] {
        Quantiles table{};
        for (int index = 1; index < quantileCount; ++index)
            table[index] = normalMagnitude(static_cast<double>(index) / quantileCount);
        return table;
    }();
    return quantiles;
}

// The high word gives the magnitude, bit 31 the sign, and the low bits mark an outlier.
inline float valueFromBits(std::uint64_t bits, Distribution distribution,
                           const Quantiles& quantiles) {
    constexpr int fractionBits = 32 - quantileBits;
    const auto high = static_cast<std::uint32_t>(bits >> 32);
    const std::uint32_t cell = high >> fractionBits;
    float magnitude = 0;
    if (distribution == Distribution::Uniform) {
        magnitude = static_cast<float>(high >> 8) * 0x1p-24F;
    } else if (cell == 0) {
        magnitude = normalMagnitude((high + 0.5) * 0x1p-32);
    } else {
        const float fraction =
            static_cast<float>(high % (1U << fractionBits)) / (1 << fractionBits);
        magnitude = quantiles[cell] + fraction * (quantiles[cell + 1] - quantiles[cell]);
    }
    if (distribution == Distribution::Outliers && bits % outlierPeriod == 0)
        magnitude *= outlierGain;
    return floatFromBits(floatBits(magnitude) | (bits & 0x80000000));
}

} // namespace

SeededData::SeededData(Distribution distribution, std::int64_t seed, std::uint64_t streamId)
    : m_distribution(distribution),
      m_key(mixBits(mixBits(static_cast<std::uint64_t>(seed) + counterStep) + streamId)) {}

std::uint64_t SeededData::bitsAt(std::int64_t index) const {
    return mixBits(m_key + static_cast<std::uint64_t>(index) * counterStep);
}

float SeededData::at(std::int64_t index) const {
    return valueFromBits(bitsAt(index), m_distribution, normalQuantiles());
}

void SeededData::fill(std::span<float> values, std::int64_t firstIndex) const {
    const Quantiles& quantiles = normalQuantiles();
    for (float& value : values)
        value =
            valueFromBits(mixBits(m_key + static_cast<std::uint64_t>(firstIndex++) * counterStep),
                          m_distribution, quantiles);
}

void SeededData::fillEncoded(DataType type, void* encoded, std::int64_t count,
                             std::int64_t firstIndex) const {
    std::array<float, 2048> buffer{};
    for (std::int64_t done = 0; done < count; done += std::ssize(buffer)) {
        const auto values = std::span(buffer).first(std::min(std::ssize(buffer), count - done));
        fill(values, firstIndex + done);
        encodeValues(type, values, static_cast<std::byte*>(encoded) + rowBytes(type, done));
    }
}

float SeededData::drawAmax(double count, std::int64_t index) const {
    if (count < 1)
        return 0;
    // The largest of n draws has the distribution function F^n. `tail` is 1 − F at a draw from it.
    const double uniform = (static_cast<double>(bitsAt(~index) >> 12) + 0.5) * 0x1p-52;
    const double tail = -std::expm1(std::log(uniform) / count);
    if (m_distribution == Distribution::Uniform)
        return static_cast<float>(1 - tail);
    double magnitude = normalMagnitude(tail);
    if (m_distribution == Distribution::Outliers && tail * outlierPeriod < 1)
        magnitude = std::max(magnitude, outlierGain * normalMagnitude(tail * outlierPeriod));
    return static_cast<float>(magnitude);
}

} // namespace rafter
