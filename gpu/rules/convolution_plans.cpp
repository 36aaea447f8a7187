#include "gpu/rules/finishes.h"

#include "core/workload/geometry.h"
#include "gpu/rules/pass_tensors.h"

#include <algorithm>

namespace rafter::gpu {
namespace {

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

// cuDNN's fast int8 engines write their sums only as floats. The one that writes int32 is wrong: it
// multiplies them by the bits of the float 1.0 (seen with cuDNN 9.14 on an H100).
void takeSumsAsFloats(PassPlan& plan) {
    plan.productType = DataType::Fp32;
    if (!plan.epilogue.empty())
        return;
    plan.epilogue = {{passStage(plan.pass, "epilogue"), DataType::Int32}};
    plan.caveat = "cuDNN writes no int32, so the sums went through memory as floats.";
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
        // The precompiled engines fuse a ReLU only after a bias, so they are given zeros.
        if (!recipe.isQuantized() && goal.finish.relu && !goal.finish.bias) {
            plans.push_back(plans.back());
            plans[plans.size() - 2].fused.bias = true;
        }
        PassPlan split = withOwnEpilogue(
            tensors, goal, recipe.isQuantized() ? recipe.accumulator : recipe.activation.element,
            false);
        if (split.epilogue.empty())
            return;
        split.caveat = "No cuDNN engine fuses this chain, so the sums went through memory.";
        plans.push_back(std::move(split));
    }
}

} // namespace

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
    for (PassPlan& plan : plans) {
        if (plan.productType == DataType::Int32)
            takeSumsAsFloats(plan);
    }
    return plans;
}

} // namespace rafter::gpu
