#pragma once

#include "core/workload/stages.h"
#include "gpu/rules/pass_plan.h"

// The second half of a plan: which kernel scales the sums, adds the bias and so on. Private to this
// folder.
namespace rafter::gpu {

// All that a pass must do to its sums, and the type in which they end.
struct Goal {
    Finish finish;
    DataType type;
};

Goal goalOf(const Workload& workload, Pass pass);
std::vector<EpilogueStep> unfusedStepsOf(const Workload& workload, Pass pass);

PassPlan allFused(PassPlan plan, const Goal& goal);
// The library writes `productType`, scaled or not, and one pass of our own does the rest.
PassPlan withOwnEpilogue(PassPlan plan, const Goal& goal, DataType productType, bool libraryScales);
PassPlan withUnfusedSteps(PassPlan plan, const std::vector<EpilogueStep>& steps);

// The first lists cuBLASLt's ways to finish a GEMM. The second pairs each of those with every call
// that can run it.
std::vector<PassPlan> matmulFinishes(const Workload& workload, const PassPlan& tensors,
                                     const Platform& platform);
std::vector<PassPlan> cublasPlans(const Workload& workload, std::vector<PassPlan> finishes,
                                  const Platform& platform);

std::vector<PassPlan> planPackedGemm(const Workload& workload, const Platform& platform);
std::vector<PassPlan> planGemm(const Workload& workload, Pass pass, const Platform& platform);
std::vector<PassPlan> planConvolution(const Workload& workload, Pass pass);

} // namespace rafter::gpu
