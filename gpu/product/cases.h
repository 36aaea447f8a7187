#pragma once

#include "gpu/product/libraries.h"

// Each takes a resolved workload, and throws Unsupported before allocating if it cannot run or fit.
namespace rafter::gpu {

// A GEMM or convolution.
Result measureProductOnGpu(Libraries& libraries, const Workload& workload,
                           const MeasureOptions& options, std::vector<TraceEvent>& trace);

Result measureQuantizeOnGpu(Libraries& libraries, const Workload& workload,
                            const MeasureOptions& options, std::vector<TraceEvent>& trace);

// For each of passesOf(workload), measures the fastest of the given plans whose result is correct.
Result racePlansOnGpu(Libraries& libraries, const Workload& workload,
                      std::vector<std::vector<PassPlan>> plansOfPasses,
                      const MeasureOptions& options, std::vector<TraceEvent>& trace);

} // namespace rafter::gpu
