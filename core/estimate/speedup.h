#pragma once

#include "core/base/names.h"
#include <cmath>

namespace rafter {

// A speed-up counts as a gain above the first, and as a loss below the second.
constexpr double gainThreshold = 1.05;
constexpr double lossThreshold = 0.95;

enum class Verdict { Faster, Slower, NoGain, TooClose };
template <>
inline const Names enumNames<Verdict> = {"faster", "slower", "no-gain", "too-close"};

// Against the baseline, with the cost of quantizing included. core/analysis/evidence.h decides
// which one a row gets.
struct Speedup {
    double value = 1;
    double low = 1;
    double high = 1;
    Verdict verdict = Verdict::NoGain;
    bool measured = false; // both sides were measured
    bool borrowed = false;
    bool ofBaseline = false; // this is the baseline compared with itself
    double baselineSeconds = 0;
    double baselineBoundSeconds = 0; // 0 where unknown
};

// Returns the speed-up with the verdict that follows from its interval.
Speedup judged(Speedup speedup);

// The interval reaches `below` and `above` from the value, both in the logarithm.
Speedup speedupAround(double value, double below, double above);

struct Prediction;
Speedup ratioOf(const Prediction& baseline, const Prediction& own, double most = HUGE_VAL);

} // namespace rafter
