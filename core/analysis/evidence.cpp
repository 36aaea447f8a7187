#include "core/analysis/evidence.h"

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

double boundSecondsOf(const Row& row) {
    return row.bound ? row.bound->seconds : 0;
}

} // namespace

double mostBorrowedSpeedup(double baselineBoundSeconds, double boundSeconds) {
    return std::max(1.0, baselineBoundSeconds / boundSeconds);
}

Speedup estimatedSpeedup(const BoundedPrediction& baseline, const BoundedPrediction& own) {
    const Prediction& wide = baseline.prediction;
    const Prediction& narrow = own.prediction;
    const bool borrowed = wide.estimate.borrowed || narrow.estimate.borrowed;
    const double most =
        borrowed ? mostBorrowedSpeedup(baseline.boundSeconds, own.boundSeconds) : HUGE_VAL;
    Speedup speedup = ratioOf(wide, narrow, most);
    speedup.borrowed = borrowed;
    speedup.baselineSeconds = wide.estimate.seconds;
    speedup.baselineBoundSeconds = baseline.boundSeconds;
    return judged(speedup);
}

Speedup exactSpeedup(double baselineSeconds, double seconds) {
    Speedup speedup = speedupAround(baselineSeconds / seconds, 0, 0);
    speedup.baselineSeconds = baselineSeconds;
    return judged(speedup);
}

Speedup overUnpadded(Speedup padded, const Speedup& unpadded) {
    const double factor = std::min(1.0, unpadded.baselineSeconds / padded.baselineSeconds);
    padded.value *= factor;
    padded.low *= factor;
    padded.high *= factor;
    padded.baselineSeconds = unpadded.baselineSeconds;
    padded.baselineBoundSeconds = unpadded.baselineBoundSeconds;
    return judged(padded);
}

void judgeMeasured(Row& row, std::shared_ptr<const Result> baseline) {
    if (row.status == Status::Ok && !row.measuredSeconds())
        return;
    const double baselineBoundSeconds = row.speedup ? row.speedup->baselineBoundSeconds : 0;
    row.speedup.reset();
    if (!row.cleanSeconds() || !baseline)
        return;
    const Timing& own = row.result->timing.value();
    const Timing& other = baseline->timing.value();
    const bool ofBaseline = baseline == row.result;
    // Half of it to each side, as a median lies between its samples' quartiles.
    const double noise = ofBaseline ? 0 : noiseBetween(own, other) / 2;
    Speedup speedup = speedupAround(other.medianSeconds / own.medianSeconds, noise, noise);
    speedup.measured = true;
    speedup.ofBaseline = ofBaseline;
    speedup.baselineSeconds = other.medianSeconds;
    speedup.baselineBoundSeconds = baselineBoundSeconds;
    row.speedup = judged(speedup);
    // One run's noise is all that is known, so a loss must lie well outside it too.
    if (row.speedup->verdict == Verdict::Slower && speedup.high >= 1)
        row.speedup->verdict = Verdict::NoGain;
    row.baselineResult = std::move(baseline);
}

double baselineSecondsInModel(const Row& row) {
    if (const std::optional<Speedup>& speedup = row.speedup)
        return speedup->measured
                   ? speedup->baselineSeconds
                   : std::max(speedup->baselineSeconds, speedup->baselineBoundSeconds);
    return row.cleanSeconds().value_or(
        row.estimate ? std::max(row.estimate->seconds, boundSecondsOf(row)) : 0);
}

double secondsInModel(const Row& row, double baselineSeconds) {
    const Speedup& speedup = row.speedup.value();
    const double seconds = baselineSeconds / speedup.value;
    return speedup.measured || speedup.ofBaseline ? seconds
                                                  : std::max(seconds, boundSecondsOf(row));
}

void ModelSum::add(const Row& row, double calls) {
    m_allCompared = m_allCompared && row.speedup;
    add(row, calls, baselineSecondsInModel(row));
}

void ModelSum::add(const Row& row, double calls, double baselineSeconds) {
    const Speedup speedup = row.speedup.value_or(
        Speedup{.ofBaseline = true, .baselineBoundSeconds = boundSecondsOf(row)});
    const double seconds = row.speedup ? secondsInModel(row, baselineSeconds) : baselineSeconds;
    const double least = speedup.measured ? 0 : std::min(seconds, boundSecondsOf(row));
    m_seconds += calls * seconds;
    m_slowestSeconds += calls * std::max(seconds, baselineSeconds / speedup.low);
    m_fastestSeconds += calls * std::max(least, baselineSeconds / speedup.high);
    m_boundSeconds += calls * boundSecondsOf(row);
    m_baselineSeconds += calls * baselineSeconds;
    m_baselineBoundSeconds += calls * speedup.baselineBoundSeconds;
    m_allBaselines = m_allBaselines && speedup.ofBaseline;
    // A layer that stays as it is has no bearing on how a gain is known.
    m_anyMeasured = m_anyMeasured || (speedup.measured && !speedup.ofBaseline);
    m_anyEstimated = m_anyEstimated || (!speedup.measured && !speedup.ofBaseline);
    m_borrowed = m_borrowed || speedup.borrowed;
}

// Warm times add up to less than the bound. Both sides then rise alike, so that it adds no gain.
double ModelSum::liftToBound() const {
    return m_baselineSeconds > 0 ? std::max(1.0, m_baselineBoundSeconds / m_baselineSeconds) : 1;
}

double ModelSum::seconds() const {
    const double seconds = std::max(m_seconds * liftToBound(), m_boundSeconds);
    if (!m_borrowed || m_anyMeasured || !m_allCompared)
        return seconds;
    return std::max(seconds, m_baselineSeconds * liftToBound() /
                                 mostBorrowedSpeedup(m_baselineBoundSeconds, m_boundSeconds));
}

std::optional<Speedup> ModelSum::speedup() const {
    if (!m_allCompared || m_baselineSeconds == 0)
        return std::nullopt;
    const double baselineSeconds = m_baselineSeconds * liftToBound();
    const double value = m_allBaselines ? 1 : baselineSeconds / seconds();
    return judged({.value = value,
                   .low = std::min(value, m_baselineSeconds / m_slowestSeconds),
                   .high = std::max(value, m_baselineSeconds / m_fastestSeconds),
                   .measured = m_anyMeasured && !m_anyEstimated &&
                               m_seconds * liftToBound() >= m_boundSeconds,
                   .borrowed = m_borrowed,
                   .ofBaseline = m_allBaselines,
                   .baselineSeconds = baselineSeconds,
                   .baselineBoundSeconds = m_baselineBoundSeconds});
}

} // namespace rafter
