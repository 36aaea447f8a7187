#include "cpu/product/dnnl_attributes.h"

#include <algorithm>
#include <cstring>

namespace rafter::cpu::library {
namespace {

dnnl::memory holding(const Tensor& tensor, const void* values) {
    dnnl::memory memory(tensor, engine());
    std::memcpy(memory.get_data_handle(), values, tensor.get_size());
    return memory;
}

// With the output's rank, and its extent in one dimension or none.
Tensor broadcastAlong(const Dims& output, int dimension) {
    Dims dims(output.size(), 1);
    if (dimension >= 0)
        dims[dimension] = output[dimension];
    return plainTensor(dims, Type::f32);
}

int appendBinary(dnnl::post_ops& steps, dnnl::algorithm algorithm, const Tensor& operand) {
    steps.append_binary(algorithm, operand);
    return DNNL_ARG_ATTR_MULTIPLE_POST_OP(steps.len() - 1) | DNNL_ARG_SRC_1;
}

std::vector<float> dividedBy(std::vector<float> values, float divisor) {
    for (float& value : values)
        value /= divisor;
    return values;
}

} // namespace

Attributes::Attributes(const Request& request, const Dims& output, int channelDimension,
                       int weightMask) {
    const Chain& chain = request.chain;
    const Tensor perChannel = plainTensor({output[channelDimension]}, Type::f32);
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    for (const auto& [role, zeroPoint] : {std::pair(DNNL_ARG_SRC, request.types.leftZeroPoint),
                                          {DNNL_ARG_DST, chain.outputZeroPoint}}) {
        if (zeroPoint == 0)
            continue;
        expectZeroPoint(attributes, role);
        constants[DNNL_ARG_ATTR_ZERO_POINTS | role] =
            holding(plainTensor({1}, Type::s32), &zeroPoint);
    }

    // ReLU commutes with the output's scale, which therefore folds into the constants.
    const std::vector<float> scales = dividedBy(chain.channelScales, chain.outputScale);
    std::vector<float> offsets = dividedBy(chain.bias, chain.outputScale);
    if (!scales.empty()) {
        if (const int role =
                setChannelScales(attributes, scales, weightMask, 1 << channelDimension))
            constants[role] = holding(perChannel, scales.data());
    }

    dnnl::post_ops steps;
    if (chain.leftScales == LeftScales::Tensor) {
        leftScaleArgument = expectInputScale(attributes);
        leftScales = plainTensor({1}, Type::f32);
    }
    if (chain.leftScales != LeftScales::None && leftScaleArgument == 0) {
        const bool byRow = chain.leftScales == LeftScales::Row;
        leftScales = broadcastAlong(output, byRow ? channelDimension - 1 : -1);
        leftScaleArgument = appendBinary(steps, dnnl::algorithm::binary_mul, leftScales);
    }

    const Tensor channels = broadcastAlong(output, channelDimension);
    if (!offsets.empty() && steps.len() > 0) {
        constants[appendBinary(steps, dnnl::algorithm::binary_add, channels)] =
            holding(channels, offsets.data());
    } else if (!offsets.empty()) {
        if (!scalesComeWithCall && !scales.empty())
            std::ranges::transform(offsets, scales, offsets.begin(), std::divides());
        bias = channelDimension + 1 == std::ssize(output) ? channels : perChannel;
        constants[DNNL_ARG_BIAS] = holding(bias, offsets.data());
    }
    if (chain.relu)
        appendRelu(steps);
    attributes.set_post_ops(steps);
}

} // namespace rafter::cpu::library
