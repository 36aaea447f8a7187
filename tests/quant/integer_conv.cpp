#include "tests/quant/integer_conv.h"

#include "core/quant/casts.h"
#include "core/workload/geometry.h"

#include <algorithm>

namespace rafter {
namespace {

// Where in one input channel a tap of an output position reads, or nothing on padding.
std::optional<std::int64_t> tapOffset(const ConvShape& conv, std::int64_t position,
                                      std::int64_t tap) {
    std::int64_t offset = 0;
    std::int64_t stride = 1;
    for (auto axis = conv.axes.rbegin(); axis != conv.axes.rend(); ++axis) {
        const std::int64_t extent = outputExtent(*axis, false);
        const std::int64_t coordinate = position % extent * axis->stride +
                                        tap % axis->kernel * axis->dilation - axis->padBefore;
        if (coordinate < 0 || coordinate >= axis->size)
            return std::nullopt;
        offset += coordinate * stride;
        stride *= axis->size;
        position /= extent;
        tap /= axis->kernel;
    }
    return offset;
}

std::int64_t outputPositions(const ConvShape& conv) {
    return outputElements(conv) / (conv.batch * conv.outChannels);
}

} // namespace

std::vector<std::int32_t> integerConvolution(const ConvShape& conv, std::span<const std::int8_t> x,
                                             std::span<const std::int8_t> w,
                                             std::int32_t inputZeroPoint) {
    const std::int64_t positions = outputPositions(conv);
    const std::int64_t plane = inputElements(conv) / (conv.batch * conv.inChannels);
    const std::int64_t taps = kernelTaps(conv);
    const std::int64_t depth = conv.inChannels / conv.groups;
    std::vector<std::int32_t> sums(outputElements(conv));
    for (std::int64_t index = 0; index < std::ssize(sums); ++index) {
        const std::int64_t output = index / positions % conv.outChannels;
        const std::int64_t image = index / positions / conv.outChannels;
        const std::int64_t group = output / (conv.outChannels / conv.groups);
        const auto inputs = x.subspan((image * conv.inChannels + group * depth) * plane);
        const auto filter = w.subspan(output * depth * taps);
        for (std::int64_t tap = 0; tap < taps; ++tap) {
            const auto offset = tapOffset(conv, index % positions, tap);
            for (std::int64_t channel = 0; offset && channel < depth; ++channel)
                sums[index] += (inputs[channel * plane + *offset] - inputZeroPoint) *
                               filter[channel * taps + tap];
        }
    }
    return sums;
}

std::int8_t requantize(std::int32_t accumulator, std::int64_t channel,
                       const Requantization& chain) {
    const float scale =
        chain.inputScale * chain.weightScales[chain.weightScales.size() == 1 ? 0 : channel];
    auto value = static_cast<float>(accumulator);
    if (!chain.bias.empty())
        value += chain.bias[channel] / scale;
    if (chain.relu)
        value = std::max(value, 0.0F);
    const int code = roundToInteger(value * (scale / chain.outputScale), -512, 512);
    return static_cast<std::int8_t>(std::clamp(code + chain.outputZeroPoint, -128, 127));
}

std::vector<std::int8_t> requantize(const ConvShape& conv,
                                    std::span<const std::int32_t> accumulators,
                                    const Requantization& chain) {
    const std::int64_t positions = outputPositions(conv);
    std::vector<std::int8_t> codes(accumulators.size());
    for (std::int64_t index = 0; index < std::ssize(codes); ++index)
        codes[index] = requantize(accumulators[index], index / positions % conv.outChannels, chain);
    return codes;
}

} // namespace rafter
