#include "core/base/units.h"
#include "core/workload/geometry.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <numeric>

namespace rafter {
namespace {

// Sizes in bits then stay far inside 64-bit integers, and exact in doubles.
constexpr double maxElements = 0x1p50;
constexpr std::int64_t maxAxisExtent = std::int64_t{1} << 30;
constexpr std::int64_t maxKernelExtent = 1 << 20;
constexpr std::int64_t maxGroups = 1 << 20;
constexpr std::int64_t maxBins = 1 << 16;

void requireRange(const char* key, std::int64_t value, std::int64_t least,
                  std::int64_t most = static_cast<std::int64_t>(maxElements)) {
    if (value < least)
        throw WordError(key, fmt::format("{} must be at least {}, not {}.", key, least, value));
    if (value > most)
        throw WordError(key, fmt::format("{}={} is too large: the limit is {}.", key, value,
                                         formatCount(static_cast<double>(most))));
}

void requireFits(const char* key, std::string_view tensor, double elements) {
    if (elements > maxElements)
        throw WordError(key, fmt::format("The shape is too large: {} would have {:.3g} elements, "
                                         "and the limit is 2^50.",
                                         tensor, elements));
}

double productOf(std::int64_t a, std::int64_t b, std::int64_t c) {
    return static_cast<double>(a) * static_cast<double>(b) * static_cast<double>(c);
}

void validateSplit(const GemmShape& gemm) {
    if (gemm.split != Split::Explicit)
        return;
    if (std::ssize(gemm.explicitRows) != gemm.groups)
        throw WordError("split", fmt::format("split lists {} groups, but groups={}.",
                                             gemm.explicitRows.size(), gemm.groups));
    double sum = 0;
    for (const std::int64_t rows : gemm.explicitRows) {
        requireRange("split", rows, 0);
        sum += static_cast<double>(rows);
    }
    if (sum != static_cast<double>(gemm.m))
        throw WordError("split", fmt::format("split sums to {:.0f} rows, but m={}.", sum, gemm.m));
}

void validateGemm(const GemmShape& gemm, bool hasWeights) {
    requireRange("m", gemm.m, 1);
    requireRange("k", gemm.k, 1);
    requireRange("batch", gemm.batch, 1);
    requireFits("m", "the input", productOf(gemm.batch, gemm.m, gemm.k));
    if (!hasWeights)
        return;
    requireRange("n", gemm.n, 1);
    requireRange("groups", gemm.groups, 1, maxGroups);
    requireFits("n", "the weights",
                productOf(gemm.batch, gemm.n, gemm.k) * static_cast<double>(gemm.groups));
    requireFits("n", "the output", productOf(gemm.batch, gemm.m, gemm.n));
    validateSplit(gemm);
}

void validateAxis(const ConvAxis& axis, bool transposed) {
    requireRange("size", axis.size, 1, maxAxisExtent);
    requireRange("kernel", axis.kernel, 1, maxKernelExtent);
    requireRange("stride", axis.stride, 1, maxAxisExtent);
    requireRange("dilation", axis.dilation, 1, maxAxisExtent);
    requireRange("pad", axis.padBefore, 0, maxAxisExtent);
    requireRange("pad", axis.padAfter, 0, maxAxisExtent);
    if (axis.outputPad != 0 && !transposed)
        throw WordError("output_pad", "output_pad needs transposed=1.");
    requireRange("output_pad", axis.outputPad, 0, std::max(axis.stride, axis.dilation) - 1);
    if (outputExtent(axis, transposed) >= 1)
        return;
    if (transposed)
        throw WordError("pad", "pad is so large that the transposed convolution has no output.");
    throw WordError("kernel", fmt::format("The kernel spans {} elements, which is larger than its "
                                          "padded input of {}.",
                                          axis.dilation * (axis.kernel - 1) + 1,
                                          axis.size + axis.padBefore + axis.padAfter));
}

void validateConv(const ConvShape& conv) {
    requireRange("batch", conv.batch, 1);
    requireRange("groups", conv.groups, 1, maxGroups);
    for (const auto& [key, channels] :
         {std::pair("cin", conv.inChannels), {"cout", conv.outChannels}}) {
        requireRange(key, channels, 1);
        if (channels % conv.groups != 0)
            throw WordError("groups", fmt::format("{}={} is not divisible by groups={}.", key,
                                                  channels, conv.groups));
    }
    if (conv.axes.empty() || conv.axes.size() > 3)
        throw WordError("size",
                        fmt::format("size has 1, 2 or 3 extents, not {}.", conv.axes.size()));
    double input = productOf(conv.batch, conv.inChannels, 1);
    double output = productOf(conv.batch, conv.outChannels, 1);
    double weights = productOf(conv.inChannels / conv.groups, conv.outChannels, 1);
    for (const ConvAxis& axis : conv.axes) {
        validateAxis(axis, conv.transposed);
        input *= static_cast<double>(axis.size);
        output *= static_cast<double>(outputExtent(axis, conv.transposed));
        weights *= static_cast<double>(axis.kernel);
    }
    requireFits("size", "the input", input);
    requireFits("size", "the output", output);
    requireFits("kernel", "the weights", weights);
}

void validateObserver(const ObserverSpec& observer) {
    requireRange("shape", std::ssize(observer.shape), 1, 32);
    double elements = 1;
    for (const std::int64_t extent : observer.shape) {
        requireRange("shape", extent, 1);
        elements *= static_cast<double>(extent);
    }
    requireFits("shape", "the tensor", elements);
    if (observer.axis < 0 || observer.axis >= std::ssize(observer.shape))
        throw WordError("axis", fmt::format("axis={} is outside a shape of {} dimensions.",
                                            observer.axis, observer.shape.size()));
    requireRange("bins", observer.bins, 2, maxBins);
    if (!(observer.momentum > 0 && observer.momentum <= 1))
        throw WordError("momentum", fmt::format("momentum must be above 0 and at most 1, not {}.",
                                                observer.momentum));
}

void validateKernel(const KernelCost& kernel) {
    constexpr double maxCost = 1e30;
    if (!(kernel.flops >= 0 && kernel.flops <= maxCost))
        throw WordError("flops",
                        fmt::format("flops must be from 0 to 1e30, not {}.", kernel.flops));
    if (!(kernel.bytes >= 1 && kernel.bytes <= maxCost))
        throw WordError("bytes",
                        fmt::format("bytes must be from 1 to 1e30, not {}.", kernel.bytes));
}

} // namespace

void validate(const Workload& workload) {
    requireRange("count", workload.count, 1);
    switch (workload.op) {
    case Operation::Gemm:
        validateGemm(workload.gemm, true);
        break;
    case Operation::Quantize:
        validateGemm(workload.gemm, false);
        if (!workload.recipe || !workload.recipe->quantizesActivations())
            throw WordError("recipe", "quantize needs a recipe that quantizes activations, such as "
                                      "recipe=int8 or recipe=fp8-rowwise.");
        if (workload.quantize == QuantizeMode::None)
            throw WordError(
                "quantize",
                "With quantize=none there is nothing to quantize: use dynamic or static.");
        break;
    case Operation::Conv:
        validateConv(workload.conv);
        break;
    case Operation::Observer:
        validateObserver(workload.observer);
        break;
    case Operation::Kernel:
        validateKernel(workload.kernel);
        break;
    }
}

} // namespace rafter
