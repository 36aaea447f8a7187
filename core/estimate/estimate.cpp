#include "core/estimate/estimate.h"

#include <cmath>

namespace rafter {

std::string Basis::caveats() const {
    return std::string(beyondMeasuredSizes ? "beyond the measured sizes" : "") +
           (beyondMeasuredSizes && assumesUnalignedPenalty ? "; " : "") +
           (assumesUnalignedPenalty ? "the penalty for unaligned rows is assumed" : "");
}

std::string Basis::text() const {
    return beyondMeasuredSizes || assumesUnalignedPenalty ? fit + "; " + caveats() : fit;
}

Speedup speedupOf(double baselineSeconds, double seconds, double below, double above) {
    const double value = baselineSeconds / seconds;
    Speedup speedup{.value = value,
                    .low = value * std::exp(-below),
                    .high = value * std::exp(above),
                    .baselineSeconds = baselineSeconds};
    if (speedup.low <= gainThreshold && speedup.high > gainThreshold)
        speedup.verdict = Verdict::TooClose;
    else if (value > gainThreshold)
        speedup.verdict = Verdict::Faster;
    else if (value < lossThreshold)
        speedup.verdict = Verdict::Slower;
    return speedup;
}

} // namespace rafter
