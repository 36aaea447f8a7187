#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <span>
#include <vector>

// Boosted trees that learn what the physical model misses, which is mostly a library's choice of
// kernel.
namespace rafter {

constexpr std::size_t featureCount = 20;
using Features = std::array<float, featureCount>; // all positive

struct Correction {
    static constexpr std::size_t deepest = 6;
    static constexpr std::size_t mostThresholds = 63;
    static constexpr double leafUnit = 1.0 / 1024;

    // Whether a feature is above one of its thresholds.
    struct Question {
        std::uint8_t feature = 0;
        std::uint8_t threshold = 0;
    };

    // All nodes of one level ask the same question, so the answers spell the index of the leaf.
    struct Tree {
        std::uint8_t depth = 0;
        std::array<Question, deepest> questions{};
        std::array<std::int8_t, 1U << deepest> leaves{};
    };

    std::array<std::vector<float>, featureCount> thresholds; // ascending
    std::vector<Tree> trees;
    // Logarithms of factors at these values of the first feature, with straight lines between.
    std::vector<std::pair<float, float>> curve;

    // The logarithm of the factor on the physical model's time. It is constant beyond the data.
    double logFactor(const Features& features) const;
};

// `targets` are log(measured / modelled). Fewer samples get fewer and shallower trees.
Correction fitCorrection(std::span<const Features> features, std::span<const double> targets);

// Fits a curve, for a time that depends on the first feature alone. Trees would give it steps.
Correction fitCurve(std::span<const Features> features, std::span<const double> targets);
double curveAt(std::span<const std::pair<float, float>> curve, double size);

// A correction that may be read only when it is first used. Any thread may use it.
class LazyCorrection {
public:
    LazyCorrection(Correction correction = {});
    explicit LazyCorrection(std::function<Correction()> read);

    const Correction& get() const { return m_correction.get(); }

private:
    std::shared_future<Correction> m_correction;
};

} // namespace rafter
