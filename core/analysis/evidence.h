#pragma once

#include "core/analysis/row.h"
#include "core/estimate/estimator.h"

// Every speed-up that Rafter shows is decided here. docs/evidence.md has the rules.
namespace rafter {

// The highest speed-up that a borrowed estimate may claim: the ratio of the bounds, or 1 if that is
// lower.
double mostBorrowedSpeedup(double baselineBoundSeconds, double boundSeconds);

struct BoundedPrediction {
    Prediction prediction;
    double boundSeconds = 0;
};

Speedup estimatedSpeedup(const BoundedPrediction& baseline, const BoundedPrediction& own);
// The speed-up for an estimate model that gives no interval.
Speedup exactSpeedup(double baselineSeconds, double seconds);

// The speed-up of a padded shape over the faster of the padded and unpadded baselines, so that the
// time which padding saves is not credited to the recipe.
Speedup overUnpadded(Speedup padded, const Speedup& unpadded);

// Replaces the row's estimated speed-up with a measured one. It gets none if the case failed or was
// disturbed, or if `baseline` is null.
void judgeMeasured(Row& row, std::shared_ptr<const Result> baseline);

// The baseline's time as a layer of a model. A benchmark loop keeps a small layer in the cache and
// a model does not, so an estimate below its bound is raised to the bound.
double baselineSecondsInModel(const Row& row);
// The row's time as a layer of a model: `baselineSeconds` divided by its speed-up, which it must
// have.
double secondsInModel(const Row& row, double baselineSeconds);

// Adds up a model's layers. Their errors are taken to move together, which gives the widest
// interval.
class ModelSum {
public:
    void add(const Row& row, double calls);
    // For a caller that has a better time for the baseline than the row does.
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
