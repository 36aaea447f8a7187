#include "gpu/rules/pass_plan.h"

#include "core/base/error.h"
#include "core/protocol/result.h"
#include "core/workload/geometry.h"
#include "core/workload/stages.h"
#include "gpu/rules/pass_tensors.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter::gpu {
namespace {

constexpr std::int64_t longestLoop = 4096;

// All that a pass must do to its sums, and the type in which they end.
struct Goal {
    Finish finish;
    DataType type;
};

Goal goalOf(const Workload& workload, Pass pass) {
    const bool forward = pass == Pass::Inference;
    const DataType type = outputTypeOf(workload, pass);
    return {{.scales = workload.recipe->isQuantized() && type != DataType::Int32,
             .bias = forward && workload.bias,
             .relu = forward && workload.activation == Activation::Relu,
             .requantizes = bitsOf(type) == 8},
            type};
}

PassPlan allFused(PassPlan plan, const Goal& goal) {
    plan.productType = goal.type;
    plan.fused = goal.finish;
    return plan;
}

// The library writes `productType`, scaled or not, and one pass of our own does the rest.
PassPlan withOwnEpilogue(PassPlan plan, const Goal& goal, DataType productType,
                         bool libraryScales) {
    plan.productType = productType;
    plan.fused = {.scales = libraryScales && goal.finish.scales};
    Finish rest = goal.finish;
    rest.scales = rest.scales && !libraryScales;
    if (rest == Finish{} && productType == goal.type)
        return plan;
    const char* step = rest.scales ? "dequantize" : (rest.requantizes ? "requantize" : "epilogue");
    plan.epilogue = {{passStage(plan.pass, step), goal.type, rest, productType == goal.type}};
    return plan;
}

PassPlan withUnfusedSteps(PassPlan plan, const std::vector<EpilogueStep>& steps) {
    // Block scales belong inside the sum.
    plan.fused.scales = plan.right.format.scaling.granularity == Granularity::Block;
    plan.productType = steps.front().from;
    for (const EpilogueStep& step : steps) {
        plan.epilogue.push_back(
            {nameOf(step.kind),
             step.to,
             {.scales = step.kind == EpilogueStep::Dequantize && !plan.fused.scales,
              .bias = step.kind == EpilogueStep::Bias,
              .relu = step.kind == EpilogueStep::Relu,
              .requantizes = step.kind == EpilogueStep::Requantize}});
    }
    return plan;
}

std::vector<EpilogueStep> unfusedStepsOf(const Workload& workload, Pass pass) {
    return pass == Pass::Inference ? unfusedSteps(workload) : std::vector<EpilogueStep>{};
}

// Fused as far as cuBLASLt documents, and then less.
std::vector<PassPlan> matmulFinishes(const Workload& workload, const PassPlan& tensors) {
    if (const auto steps = unfusedStepsOf(workload, tensors.pass); !steps.empty())
        return {withUnfusedSteps(tensors, steps)};
    const Recipe& recipe = *workload.recipe;
    const Goal goal = goalOf(workload, tensors.pass);
    if (recipe.arithmetic == Precision::Int8)
        return {withOwnEpilogue(tensors, goal, DataType::Int32, false)};

    const bool writesType = recipe.isQuantized() ? bitsOf(goal.type) >= 16
                                                 : goal.type == recipe.activation.element ||
                                                       goal.type == DataType::Fp32;
    const bool writesFp8 = recipe.weight.scaling.granularity == Granularity::Tensor &&
                           goal.type == DataType::E4m3 && tensors.output.columns % 16 == 0;
    std::vector<PassPlan> plans;
    if (writesType || writesFp8) {
        plans.push_back(allFused(tensors, goal));
        plans.back().biasType =
            recipe.isQuantized() && bitsOf(goal.type) != 16 ? DataType::Bf16 : goal.type;
    }
    PassPlan split = withOwnEpilogue(tensors, goal, writesType ? goal.type : DataType::Fp32, true);
    if (!split.epilogue.empty())
        plans.push_back(std::move(split));
    return plans;
}

// Best first. A strided batch can share scalar scales, and no others.
std::vector<Method> matmulMethods(const Workload& workload, const PassPlan& plan) {
    if (plan.output.spans.size() == 1)
        return {Method::Matmul};
    const bool ragged = workload.hasExperts() && workload.gemm().rows == GroupRows::Stacked;
    const bool sharesScales =
        !plan.fused.scales ||
        (!plan.left.transposes && plan.right.format.scaling.granularity == Granularity::Tensor);
    if (!ragged && sharesScales)
        return {Method::Matmul, Method::MatmulLoop};
    // The grouped call cannot see its addresses, and faults on any that is not 16-byte aligned.
    const bool aligned = gemmView(workload).n % 8 == 0 && gemmView(workload).k % 8 == 0;
    if (ragged && aligned && !plan.left.isQuantized() && plan.productType == plan.left.sourceType)
        return plan.fused == Finish{} ? std::vector{Method::GroupedCall, Method::MatmulLoop}
                                      : std::vector<Method>{};
    return {Method::MatmulLoop};
}

std::vector<PassPlan> planMatmuls(const Workload& workload, const PassPlan& tensors) {
    const auto calls = std::ranges::count_if(
        tensors.output.spans, [](const RowSpan& span) { return span.storedRows > 0; });
    std::vector<PassPlan> plans;
    for (PassPlan& plan : matmulFinishes(workload, tensors)) {
        plan.left.repeatsScale = plan.fused.scales &&
                                 plan.left.format.scaling.granularity == Granularity::Tensor &&
                                 plan.right.format.scaling.granularity == Granularity::Row;
        for (const Method method : matmulMethods(workload, plan)) {
            if (method == Method::MatmulLoop && calls > longestLoop)
                continue;
            plans.push_back(plan);
            plans.back().method = method;
            if (method == Method::MatmulLoop)
                plans.back().caveat = fmt::format("cuBLAS has no single call for these {} "
                                                  "matrices, so a loop ran them one by one.",
                                                  calls);
        }
    }
    if (plans.empty()) {
        throw Unsupported(
            fmt::format("this would take a loop of {} calls, and the limit is {}: try a "
                        "smaller batch, or recipe=fp8-tensorwise",
                        calls, longestLoop));
    }
    std::ranges::stable_partition(
        plans, [](const PassPlan& plan) { return plan.method != Method::MatmulLoop; });
    return plans;
}

std::vector<PassPlan> planGemm(const Workload& workload, Pass pass, const Platform& platform) {
    const PassPlan tensors = layOutGemm(workload, pass);
    std::vector<PassPlan> plans = planMatmuls(workload, tensors);
    // cuBLASLt cannot finish an int8 product, so the linear chain is a cuDNN graph where it can be.
    const Goal goal = goalOf(workload, pass);
    if (workload.recipe->arithmetic == Precision::Int8 && goal.finish.requantizes &&
        workload.fusion == Fusion::Fused) {
        const bool single = tensors.output.spans.size() == 1;
        const char* cause = "No cuDNN engine fuses this chain";
        if (!single)
            cause = "This chain is fused only for a single matrix";
        else if (!platform.hasCudnn)
            cause = "This worker was built without cuDNN";
        for (PassPlan& plan : plans) {
            plan.caveat += fmt::format("{}{}, so int32 sums went through memory.",
                                       plan.caveat.empty() ? "" : " ", cause);
        }
        if (platform.hasCudnn && single) {
            plans.insert(plans.begin(), allFused(tensors, goal));
            plans.front().method = Method::Graph;
        }
    }
    return plans;
}

// Multiples of 16 keep all engines; for the few channels of an image, 4 wastes far less.
std::vector<std::int64_t> channelMultiples(const Workload& workload, Pass pass) {
    const ConvShape& conv = workload.conv();
    if (!workload.recipe->isQuantized() || pass != Pass::Inference || conv.transposed ||
        conv.groups > 1)
        return {1};
    if (std::min(conv.inChannels, conv.outChannels) <= 4)
        return {4, 16};
    return {16};
}

void appendGraphs(const Workload& workload, const PassPlan& tensors, std::vector<PassPlan>& plans) {
    const Recipe& recipe = *workload.recipe;
    const Goal goal = goalOf(workload, tensors.pass);
    const auto steps = unfusedStepsOf(workload, tensors.pass);
    if (!steps.empty()) {
        plans.push_back(withUnfusedSteps(tensors, steps));
    } else {
        plans.push_back(allFused(tensors, goal));
        plans.back().biasType = recipe.isQuantized() ? DataType::Fp32 : recipe.activation.element;
        PassPlan split = withOwnEpilogue(
            tensors, goal, recipe.isQuantized() ? recipe.accumulator : recipe.activation.element,
            false);
        if (split.epilogue.empty())
            return;
        split.caveat = "No cuDNN engine fuses this chain, so the sums went through memory.";
        plans.push_back(std::move(split));
    }
    if (plans.back().productType == DataType::Int32 && !plans.back().epilogue.empty()) {
        // The fast int8 engines write their sums only as floats, which are as wide.
        plans.push_back(plans.back());
        plans[plans.size() - 2].productType = DataType::Fp32;
    }
}

std::vector<PassPlan> planConvolution(const Workload& workload, Pass pass) {
    std::vector<ChannelOrder> orders{ChannelOrder::Last};
    if (changesLayout(workload))
        orders = {ChannelOrder::Converted};
    else if (workload.isChannelsFirst())
        orders = {ChannelOrder::First, ChannelOrder::Converted};
    std::vector<PassPlan> plans;
    for (const ChannelOrder order : orders) {
        const auto first = std::ssize(plans);
        for (const std::int64_t multiple : channelMultiples(workload, pass))
            appendGraphs(workload, layOutConvolution(workload, pass, order, multiple), plans);
        std::stable_partition(plans.begin() + first, plans.end(),
                              [](const PassPlan& plan) { return plan.caveat.empty(); });
    }
    return plans;
}

} // namespace

std::vector<PassPlan> planPass(const Workload& workload, Pass pass, const Platform& platform) {
    std::vector<PassPlan> plans =
        runsAsGemm(workload) ? planGemm(workload, pass, platform) : planConvolution(workload, pass);
    if (workload.provider.empty())
        return plans;
    std::erase_if(plans, [&](const PassPlan& plan) {
        const char* provider = plan.method == Method::Graph         ? "cuDNN"
                               : plan.method == Method::GroupedCall ? "cuBLAS"
                                                                    : "cuBLASLt";
        return !isAmongProviders(provider, {workload.provider});
    });
    if (plans.empty())
        throw Unsupported(workload.provider +
                          " has no kernel for this case here: leave provider= out");
    return plans;
}

} // namespace rafter::gpu
