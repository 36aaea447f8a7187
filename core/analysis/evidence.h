#pragma once

#include "core/analysis/row.h"
#include "core/estimate/estimator.h"

// Every speed-up that Rafter shows is decided here. docs/evidence.md has the rules.
namespace rafter {

// The most that a borrowed estimate may claim: what the bounds explain, and else no gain.
double mostBorrowedSpeedup(double baselineBoundSeconds, double boundSeconds);

struct BoundedPrediction {
    Prediction prediction;
    double boundSeconds = 0;
};

Speedup estimatedSpeedup(const BoundedPrediction& baseline, const BoundedPrediction& own);
// Of a model that gives no interval.
Speedup exactSpeedup(double baselineSeconds, double seconds);

// Of a padded shape, over the quicker of the two baselines: what padding saves is no recipe's gain.
Speedup overUnpadded(Speedup padded, const Speedup& unpadded);

// Gives a row with a result the speed-up of its own time, or none. `baseline` may be null.
void judgeMeasured(Row& row, std::shared_ptr<const Result> baseline);

// A benchmark loop keeps a small layer in the cache, and a model does not. So within a model, no
// estimated time is under its bound.
double baselineSecondsInModel(const Row& row);
// That time over the row's own speed-up, which it must have.
double secondsInModel(const Row& row, double baselineSeconds);

// Adds up a model's layers. Their errors are taken to move together, which gives the widest
// interval.
class ModelSum {
public:
    void add(const Row& row, double calls);
    // Where the baseline's time is known better than the row knows it.
    void add(const Row& row, double calls, double baselineSeconds);

    double seconds() const; // never under the bound
    double boundSeconds() const { return m_boundSeconds; }
    std::optional<Speedup> speedup() const; // if every layer has one

private:
    double liftToBound() const;

    double m_seconds = 0;
    double m_slowestSeconds = 0;
    double m_fastestSeconds = 0;
    double m_boundSeconds = 0;
    double m_baselineSeconds = 0;
    double m_baselineBoundSeconds = 0;
    bool m_allCompared = true;
    bool m_allBaselines = true;
    bool m_anyMeasured = false;
    bool m_anyEstimated = false;
    bool m_borrowed = false;
};

} // namespace rafter
