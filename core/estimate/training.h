#pragma once

#include "core/estimate/calibration.h"

// The steps of fitting one form.
namespace rafter {

struct TrainingSample {
    Launches launches;
    double seconds = 0;
};
using TrainingSet = std::vector<const TrainingSample*>;

// Fills in the parameters, the correction and the range of sizes.
void trainFit(Fit& fit, const TrainingSet& samples);

struct HeldOutTime {
    double estimatedSeconds = 0;
    double measuredSeconds = 0;
};

// Small kernels are noisier than large ones, so the interval is found for each band of times.
std::vector<IntervalBand> intervalBandsOf(std::vector<HeldOutTime> times);

} // namespace rafter
