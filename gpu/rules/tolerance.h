#pragma once

#include "core/worker/verify.h"
#include "gpu/rules/pass_plan.h"

namespace rafter::gpu {

// toleranceOf(), widened for what NVIDIA's kernels may do. `transformsInputs`: Winograd or FFT.
Tolerance toleranceOnGpu(const Workload& workload, const PassPlan& plan, bool transformsInputs);

// What a Winograd or FFT engine adds to the tolerance. Empty where none could be verified.
std::optional<double> transformError(Precision arithmetic);

} // namespace rafter::gpu
