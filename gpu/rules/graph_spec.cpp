#include "gpu/rules/graph_spec.h"

#include "core/base/units.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>

namespace rafter::gpu {
namespace {

using Extents = std::vector<std::int64_t>;

// Dense, with the given axis varying fastest and the others in order.
GraphTensor denseTensor(TensorRole role, DataType type, Extents extents, std::size_t fastestAxis) {
    Extents strides(extents.size(), 1);
    std::int64_t stride = extents[fastestAxis];
    for (std::size_t axis = extents.size(); axis-- > 0;) {
        if (axis != fastestAxis) {
            strides[axis] = stride;
            stride *= extents[axis];
        }
    }
    return {role, type, std::move(extents), std::move(strides)};
}

// A tensor of a convolution: whichever of its rows and channels are padded, so is the graph's.
GraphTensor imageTensor(TensorRole role, DataType type, const TensorLayout& plan,
                        std::int64_t channelMultiple, const Extents& axes) {
    std::int64_t outer = plan.storedRows() * (plan.columns / plan.channels);
    for (const std::int64_t extent : axes)
        outer /= extent;
    Extents extents{outer, roundUp(plan.storedChannels, channelMultiple)};
    extents.insert(extents.end(), axes.begin(), axes.end());
    const std::size_t fastestAxis = plan.order == ChannelOrder::First ? extents.size() - 1 : 1;
    return denseTensor(role, type, std::move(extents), fastestAxis);
}

void describeConvolution(const ConvShape& conv, const PassPlan& plan, GraphSpec& spec) {
    std::vector<ConvAxis> axes = conv.axes;
    if (axes.size() == 1)
        axes.insert(axes.begin(), ConvAxis{}); // cuDNN's graphs have two or three axes
    Extents x;
    Extents y;
    Extents w;
    for (const ConvAxis& axis : axes) {
        x.push_back(axis.size);
        y.push_back(outputExtent(axis, conv.transposed));
        w.push_back(axis.kernel);
        spec.strides.push_back(axis.stride);
        spec.dilations.push_back(axis.dilation);
        spec.padsBefore.push_back(axis.padBefore);
        // Less than a stride of extra output changes no extent of the mirrored convolution.
        spec.padsAfter.push_back(axis.padAfter - axis.outputPad / axis.stride * axis.stride);
    }
    const bool forward = plan.pass == Pass::Inference;
    const bool wgrad = plan.pass == Pass::Wgrad;
    spec.first = imageTensor(TensorRole::Left, plan.left.format.element, plan.left.source,
                             plan.left.codeMultiple, forward ? x : y);
    spec.second = imageTensor(TensorRole::Right, plan.right.format.element, plan.right.source, 1,
                              wgrad ? x : w);
    spec.output = imageTensor(TensorRole::Output, plan.productType, plan.output, 1,
                              wgrad ? w : (forward ? y : x));

    // A transposed convolution is the data gradient of its mirror image, and the other way round.
    spec.product = forward != conv.transposed ? GraphProduct::Forward : GraphProduct::DataGradient;
    if (wgrad)
        spec.product = GraphProduct::FilterGradient;

    // 8-bit engines want both operands to run along the sum, which is over cuDNN's first axis here.
    const auto alongFirstAxis = [](GraphTensor& tensor) {
        tensor = denseTensor(tensor.role, tensor.type, tensor.extents, 0);
    };
    if (plan.left.isQuantized() && spec.product == GraphProduct::DataGradient) {
        std::swap(spec.second.extents[0], spec.second.extents[1]);
        alongFirstAxis(spec.second);
    }
    if (plan.left.transposes) {
        alongFirstAxis(spec.first);
        alongFirstAxis(spec.second);
    }
    if (wgrad && conv.transposed)
        std::swap(spec.first, spec.second);
}

void describeMatmul(const PassPlan& plan, GraphSpec& spec) {
    const std::int64_t rows = plan.output.storedRows();
    const std::int64_t columns = plan.output.columns;
    const std::int64_t depth = plan.left.source.columns;
    spec.product = GraphProduct::Matmul;
    spec.first = denseTensor(TensorRole::Left, plan.left.format.element, {1, rows, depth}, 2);
    spec.second = denseTensor(TensorRole::Right, plan.right.format.element, {1, depth, columns}, 1);
    spec.output = denseTensor(TensorRole::Output, plan.productType, {1, rows, columns}, 2);
}

void describeChain(const PassPlan& plan, GraphSpec& spec) {
    constexpr std::size_t noAxis = 0;
    const std::size_t channelAxis = spec.product == GraphProduct::Matmul ? 2 : 1;
    const auto append = [&](PointwiseKind kind, TensorRole role, DataType type, std::size_t axis) {
        Extents extents(spec.output.extents.size(), 1);
        if (axis != noAxis)
            extents[axis] = spec.output.extents[axis];
        const bool channelsFirst = plan.output.order == ChannelOrder::First;
        const std::size_t fastestAxis = channelsFirst ? extents.size() - 1 : channelAxis;
        spec.chain.push_back({kind, denseTensor(role, type, std::move(extents), fastestAxis)});
    };
    const auto perRow = [](const OperandLayout& operand) {
        return operand.format.scaling.granularity == Granularity::Row;
    };
    if (plan.fused.scales) {
        append(PointwiseKind::Multiply, TensorRole::RightScales, DataType::Fp32,
               perRow(plan.right) ? channelAxis : noAxis);
        append(PointwiseKind::Multiply, TensorRole::LeftScales, DataType::Fp32,
               perRow(plan.left) ? 1 : noAxis);
    }
    if (plan.fused.bias)
        append(PointwiseKind::Add, TensorRole::Bias, plan.biasType, channelAxis);
    if (plan.fused.relu)
        spec.chain.push_back({PointwiseKind::Relu});
    if (plan.fused.requantizes)
        append(PointwiseKind::Multiply, TensorRole::OutputMultiplier, DataType::Fp32, noAxis);
}

} // namespace

GraphSpec describeGraph(const Workload& workload, const PassPlan& plan) {
    GraphSpec spec{.arithmetic = workload.recipe->arithmetic,
                   .fastAccumulation = workload.fastAccumulation};
    if (runsAsGemm(workload))
        describeMatmul(plan, spec);
    else
        describeConvolution(workload.conv(), plan, spec);
    describeChain(plan, spec);
    return spec;
}

void validateBroadcasts(const GraphSpec& spec) {
    const Extents& output = spec.output.extents;
    for (const PointwiseStep& step : spec.chain) {
        if (step.kind == PointwiseKind::Relu)
            continue;
        const Extents& extents = step.operand.extents;
        bool fits = extents.size() == output.size();
        for (std::size_t axis = 0; fits && axis < output.size(); ++axis)
            fits = extents[axis] == 1 || extents[axis] == output[axis];
        if (!fits) {
            throw std::invalid_argument(fmt::format("a tensor of {} does not broadcast over {}",
                                                    fmt::join(extents, "×"),
                                                    fmt::join(output, "×")));
        }
    }
}

} // namespace rafter::gpu
