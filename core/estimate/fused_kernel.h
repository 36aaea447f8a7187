#pragma once

#include "core/estimate/correction.h"
#include "core/estimate/physical_model.h"
#include "core/workload/stages.h"

namespace rafter {

// What the time of attention, an expert layer or an all-reduce depends on.
struct FusedLaunch {
    FusedKernel kernel;
    int kernelCount = 1;
    // Features for the correction. The first three are the sizes, and unused ones stay 1.
    std::array<double, featureCount - 3> details{};
};

FusedLaunch fusedLaunchOf(const Workload& workload, const Stage& stage,
                          const ModelledMachine& machine);

} // namespace rafter
