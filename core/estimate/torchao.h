#pragma once

#include "core/device/device.h"
#include "core/estimate/estimate.h"
#include "core/workload/stages.h"

// The roofline model of torchao 0.19, with its own constants and its known faults, so that its
// users can see both. It has no interval.
namespace rafter {

// Estimates a resolved workload from its stages. Throws Unsupported for what torchao does not
// model.
Estimate torchaoEstimate(const Workload& workload, const std::vector<Stage>& stages,
                         const Device& device, const CostOptions& options = {});

} // namespace rafter
