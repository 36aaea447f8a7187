#pragma once

#include "core/estimate/borrowing.h"
#include "core/estimate/estimate.h"

#include <list>
#include <tuple>

namespace rafter {

// An estimate, with the parts of its uncertainty kept apart, since some cancel in a speed-up.
struct Prediction {
    Estimate estimate;
    const Fit* fit = nullptr;
    const Device* donor = nullptr; // the device that the fit was made on
    const Device* base = nullptr;  // for a what-if device: the same chip with its real roofs
    IntervalBand band;
    double sharedSpread = 0;
    double ownSpread = 0;
    // The main stage's time in the physical model, which is equal wherever the same kernel runs.
    double mainStageSeconds = 0;
    double floorSeconds = 0;

    // Whether both come from fits of one library and operation on one device.
    bool isLike(const Prediction& other) const;
    void scale(double factor); // never takes the time below floorSeconds
};

// Estimates on one device, which must outlive it. It remembers its choices of fit, so keep it for
// many workloads, and on one thread.
class Estimator {
public:
    Estimator(const Device& device, std::shared_ptr<const CalibrationSet> set,
              std::optional<Library> library = std::nullopt);

    // Predicts a resolved workload from its stages. Empty if the device lacks the roofs, or if
    // `like` is given and the device that its fit was made on has no fit of this recipe.
    std::optional<Prediction> predict(const Workload& workload, const std::vector<Stage>& stages,
                                      const CostOptions& options = {},
                                      const Prediction* like = nullptr);

    // The ratio of two estimates of the baseline: `secondsHere`, over the estimate by the fit from
    // the same device and library as `own`. A what-if device uses its base device's ratio, so that
    // raising a roof never makes it slower. Empty if there is no such fit.
    std::optional<double> baselineOverDonors(const Workload& baseline, double secondsHere,
                                             const CostOptions& options, const Prediction& own);

    // A GEMM's time divided by its baseline's, on the device that the fit of `own` was made on. m
    // is scaled to lie equally near that device's ridge point. Empty if that device has no fit of
    // the baseline.
    std::optional<double> shareOfBaselineOnDonor(const Workload& workload, const Workload& baseline,
                                                 const Prediction& own);

private:
    const FitChoice& choiceFor(const Form& form, const Fit* like = nullptr);
    std::optional<Prediction> predictAsTensorwise(const Workload& workload,
                                                  const std::vector<Stage>& stages,
                                                  const CostOptions& options,
                                                  const FitChoice& choice);

    const Device& m_device;
    std::shared_ptr<const CalibrationSet> m_set;
    std::optional<Library> m_library;
    std::list<std::tuple<Form, const Fit*, FitChoice>> m_choices;
    std::unique_ptr<Estimator> m_onBase;
};

} // namespace rafter
