#pragma once

#include "core/estimate/borrowing.h"
#include "core/estimate/estimate.h"

#include <list>

namespace rafter {

// An estimate, with the parts of its uncertainty kept apart, since some cancel in a speed-up.
struct Prediction {
    Estimate estimate;
    const Fit* fit = nullptr;
    IntervalBand band;
    double sharedSpread = 0;
    double ownSpread = 0;
    double mainStageSeconds = 0; // in the physical model: equal where the same kernel runs
};

// Estimates on one device, which must outlive it. It remembers its choices of fit, so keep it for
// many workloads, and on one thread.
class Estimator {
public:
    Estimator(const Device& device, std::shared_ptr<const CalibrationSet> set);

    // Of a resolved workload and its stages. Empty if the device lacks the roofs.
    std::optional<Prediction> predict(const Workload& workload, const std::vector<Stage>& stages,
                                      const CostOptions& options = {});

private:
    const FitChoice& choiceFor(const Form& form);

    const Device& m_device;
    std::shared_ptr<const CalibrationSet> m_set;
    std::list<std::pair<Form, FitChoice>> m_choices;
};

Speedup speedupBetween(const Prediction& baseline, const Prediction& prediction);

} // namespace rafter
