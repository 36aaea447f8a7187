#include "gpu/rules/few_rows.h"
#include "gpu/rules/finishes.h"
#include "gpu/rules/pass_tensors.h"

#include <algorithm>

// The ways to multiply by weights that are narrower than the arithmetic.
namespace rafter::gpu {
namespace {

// The product applies every scale itself, so the steps after it have none left.
std::optional<PassPlan> unfusedPlan(const Workload& workload, const PassPlan& tensors) {
    const std::vector<EpilogueStep> steps = unfusedSteps(workload);
    if (steps.empty())
        return std::nullopt;
    PassPlan plan = withUnfusedSteps(tensors, steps);
    plan.fused.scales = plan.right.isQuantized();
    for (EpiloguePass& pass : plan.epilogue)
        pass.finish.scales = false;
    return plan;
}

std::optional<PassPlan> ownKernelPlan(const Workload& workload, const PassPlan& tensors,
                                      const Platform& platform, Method method) {
    const std::int64_t rows =
        std::ranges::max(tensors.output.spans, {}, &RowSpan::storedRows).storedRows;
    const bool hasTensorCores = platform.capability >= firstTensorRowsCapability;
    const bool isPlain = method == Method::FewRows;
    if (isPlain ? rows > mostFewRows : rows > mostTensorRows || !hasTensorCores)
        return std::nullopt;
    const Goal goal = goalOf(workload, Pass::Inference);
    PassPlan plan =
        unfusedPlan(workload, tensors)
            .value_or(goal.finish.requantizes ? withOwnEpilogue(tensors, goal, DataType::Fp32, true)
                                              : allFused(tensors, goal));
    plan.method = method;
    if (isPlain && rows > tallTileRows)
        plan.caveat = "This kernel uses no tensor cores, so one that does, such as Marlin, can be "
                      "much faster.";
    return plan;
}

// cuDNN 9.19 also compiles partial blocks and unaligned rows, but documents neither.
std::optional<PassPlan> mixedGraphPlan(const Workload& workload, const PassPlan& tensors,
                                       const Platform& platform) {
    const Scaling& scaling = tensors.right.format.scaling;
    const int firstCudnn =
        scaling.granularity == Granularity::Block ? firstCudnnWithBlockScales : 1;
    if (platform.cudnnVersion < firstCudnn || tensors.output.spans.size() > 1 ||
        workload.gemm().k % scaling.blockColumns != 0 || workload.gemm().n % 8 != 0)
        return std::nullopt;
    PassPlan plan = unfusedPlan(workload, tensors)
                        .value_or(allFused(tensors, goalOf(workload, Pass::Inference)));
    plan.method = Method::MixedGraph;
    return plan;
}

std::vector<PassPlan> unpackingPlans(const Workload& workload, const PassPlan& tensors,
                                     const Platform& platform) {
    const Workload wide = widened(workload);
    const PassPlan wideTensors = widened(tensors, wide.in.value());
    const std::optional<PassPlan> unfused = unfusedPlan(workload, wideTensors);
    std::vector<PassPlan> plans = cublasPlans(
        wide, unfused ? std::vector{*unfused} : matmulFinishes(wide, wideTensors, platform),
        platform);
    for (PassPlan& plan : plans) {
        plan.left = tensors.left;
        plan.right = tensors.right;
        plan.unpacksFirst = true;
        plan.caveat = "The weights went through memory in 16 bits, so a fused kernel, such as "
                      "Marlin, can be faster." +
                      (plan.caveat.empty() ? "" : " " + plan.caveat);
    }
    return plans;
}

} // namespace

Workload widened(Workload workload) {
    const DataType type = workload.in == DataType::Bf16 ? DataType::Bf16 : DataType::Fp16;
    workload.recipe = recipeNamed(nameOf(type));
    workload.in = type;
    return workload;
}

PassPlan widened(PassPlan plan, DataType type) {
    for (OperandLayout* operand : {&plan.left, &plan.right}) {
        operand->sourceType = type;
        operand->format = {type};
    }
    plan.unpacksFirst = false;
    return plan;
}

std::vector<PassPlan> planPackedGemm(const Workload& workload, const Platform& platform) {
    const PassPlan tensors = layOutGemm(workload, Pass::Inference);
    std::vector<PassPlan> plans = unpackingPlans(workload, tensors, platform);
    for (std::optional<PassPlan> plan :
         {mixedGraphPlan(workload, tensors, platform),
          ownKernelPlan(workload, tensors, platform, Method::TensorRows),
          ownKernelPlan(workload, tensors, platform, Method::FewRows)}) {
        if (plan)
            plans.insert(plans.begin(), std::move(*plan));
    }
    std::ranges::stable_partition(plans, [](const PassPlan& plan) { return plan.caveat.empty(); });
    return plans;
}

} // namespace rafter::gpu
