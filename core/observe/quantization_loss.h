#pragma once

#include "core/base/progress.h"
#include "core/observe/batches.h"
#include "core/observe/report.h"

namespace rafter {

// Given the observers' final parameters, fills in the rest of the report from the values: counts,
// the histogram, and what each observer and recipe loses. `progress` must not be empty.
void measureQuantizationLoss(Batches& batches, TensorReport& report, const Progress& progress);

} // namespace rafter
