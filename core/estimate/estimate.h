#pragma once

#include "core/base/names.h"

#include <string>
#include <vector>

namespace rafter {

// What an estimate rests on.
struct Basis {
    std::string fit; // the library and data behind it, or what it was borrowed from
    bool beyondMeasuredSizes = false;
    bool assumesUnalignedPenalty = false;

    std::string caveats() const; // about this one shape; empty if there are none
    std::string text() const;
    auto operator<=>(const Basis&) const = default;
};

// The time to expect from a real library, with an 80% interval.
struct Estimate {
    double seconds = 0;
    double lowSeconds = 0;
    double highSeconds = 0;
    double fixedSeconds = 0;          // launches: the part that no smaller shape would save
    std::vector<double> stageSeconds; // one for each of the model's stages
    Basis basis;
    std::string library; // that the calibration was measured with
    bool borrowed = false;

    bool hasInterval() const { return lowSeconds < highSeconds; } // torchao's model gives none
};

// A speed-up counts as a gain above the first, and as a loss below the second.
constexpr double gainThreshold = 1.05;
constexpr double lossThreshold = 0.95;

enum class Verdict { Faster, Slower, NoGain, TooClose };
template <>
inline const Names enumNames<Verdict> = {"faster", "slower", "no-gain", "too-close"};

// Against the baseline recipe, with the cost of quantizing included.
struct Speedup {
    double value = 1;
    double low = 1;
    double high = 1;
    Verdict verdict = Verdict::NoGain;
    bool measured = false; // both sides were
    bool borrowed = false;
    double baselineSeconds = 0;
};

// The interval reaches `below` and `above` from the value, both in the logarithm.
Speedup speedupOf(double baselineSeconds, double seconds, double below, double above);

} // namespace rafter
