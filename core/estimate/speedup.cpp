#include "core/estimate/speedup.h"

#include "core/estimate/estimator.h"

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

double errorOfRatio(const Prediction& baseline, double baselineSide, const Prediction& own,
                    double ownSide) {
    // Where one fit gives both times for the same kernel, as for fp16 and bf16, its errors cancel.
    if (baseline.fit == own.fit && baseline.mainStageSeconds == own.mainStageSeconds)
        return std::abs(baseline.ownSpread - own.ownSpread);
    constexpr double uncancelledShare = 0.7;
    const double shared = uncancelledShare * std::max(baseline.sharedSpread, own.sharedSpread);
    return std::hypot(std::hypot(baselineSide, ownSide, shared), baseline.ownSpread, own.ownSpread);
}

} // namespace

Speedup judged(Speedup speedup) {
    if (speedup.low <= gainThreshold && speedup.high > gainThreshold)
        speedup.verdict = Verdict::TooClose;
    else if (speedup.value > gainThreshold)
        speedup.verdict = Verdict::Faster;
    else if (speedup.value < lossThreshold)
        speedup.verdict = Verdict::Slower;
    return speedup;
}

Speedup speedupAround(double value, double below, double above) {
    return {.value = value, .low = value * std::exp(-below), .high = value * std::exp(above)};
}

Speedup ratioOf(const Prediction& baseline, const Prediction& own, double most) {
    Speedup speedup =
        speedupAround(std::min(most, baseline.estimate.seconds / own.estimate.seconds),
                      errorOfRatio(baseline, baseline.band.below, own, own.band.above),
                      errorOfRatio(baseline, baseline.band.above, own, own.band.below));
    speedup.high = std::min(std::max(most, gainThreshold), speedup.high);
    return speedup;
}

} // namespace rafter
