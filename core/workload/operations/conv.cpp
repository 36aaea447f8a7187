#include "core/base/text.h"
#include "core/base/units.h"
#include "core/workload/geometry.h"
#include "core/workload/limits.h"
#include "core/workload/operation.h"
#include "core/workload/word_rules.h"

#include <algorithm>

namespace rafter {
namespace {

constexpr std::int64_t maxAxisExtent = std::int64_t{1} << 30;
constexpr std::int64_t maxKernelExtent = 1 << 20;

// One number for all axes, or one for each. A pad may be "before:after".
void readPerAxis(std::string_view text, std::vector<ConvAxis>& axes,
                 std::int64_t ConvAxis::* field) {
    const std::string plain = withPlainTimes(text);
    const std::vector<std::string_view> parts = splitText(plain, 'x');
    if (parts.size() != 1 && parts.size() != axes.size())
        throw InputError(
            fmt::format("it has {} extents, but size has {}.", parts.size(), axes.size()));
    for (std::size_t index = 0; index < axes.size(); ++index) {
        const std::string_view part = trimmed(parts[parts.size() == 1 ? 0 : index]);
        if (field != &ConvAxis::padBefore) {
            axes[index].*field = readInteger(part);
            continue;
        }
        const std::size_t colon = part.find(':');
        axes[index].padBefore = readInteger(part.substr(0, colon));
        axes[index].padAfter = readInteger(colon == part.npos ? part : part.substr(colon + 1));
    }
}

std::string writePerAxis(const std::vector<ConvAxis>& axes, std::int64_t ConvAxis::* field) {
    std::vector<std::string> parts;
    for (const ConvAxis& axis : axes) {
        parts.push_back(std::to_string(axis.*field));
        if (field == &ConvAxis::padBefore && axis.padAfter != axis.padBefore)
            parts.back() += ":" + std::to_string(axis.padAfter);
    }
    const bool allAlike =
        !parts.empty() && std::ranges::count(parts, parts[0]) == std::ssize(parts);
    return allAlike && field != &ConvAxis::size ? parts[0] : joinText(parts, "x");
}

WordRule axisRule(WordInfo info, std::int64_t ConvAxis::* field) {
    if (!info.required)
        info.defaultValue = std::to_string(ConvAxis{}.*field);
    return {
        std::move(info),
        [field](Workload& workload, std::string_view text) {
            if (field == &ConvAxis::size)
                workload.conv().axes.resize(readExtents(text).size());
            readPerAxis(text, workload.conv().axes, field);
        },
        [field](const Workload& workload) { return writePerAxis(workload.conv().axes, field); }};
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

std::vector<WordRule> convWords() {
    return {memberWord({"batch", "images"}, &ConvShape::batch),
            memberWord(requiredWord("cin", "input channels"), &ConvShape::inChannels),
            memberWord(requiredWord("cout", "output channels"), &ConvShape::outChannels),
            axisRule(requiredWord("size", "the input's 1, 2 or 3 extents, as in 56x56"),
                     &ConvAxis::size),
            axisRule(requiredWord("kernel", "taps: one number, or one for each axis"),
                     &ConvAxis::kernel),
            axisRule({"stride", "one number, or one for each axis"}, &ConvAxis::stride),
            axisRule({"pad", "zeros on each side; 2:0x1x1 pads the first axis in front only"},
                     &ConvAxis::padBefore),
            axisRule({"dilation", "one number, or one for each axis"}, &ConvAxis::dilation),
            memberWord({"groups", "channel groups"}, &ConvShape::groups),
            memberWord({"transposed", "a transposed convolution"}, &ConvShape::transposed),
            axisRule({"output_pad", "extra outputs at the end of a transposed convolution"},
                     &ConvAxis::outputPad),
            memberWord({"layout", "channels last or first"}, &ConvShape::layout),
            memberWord({"lowering", "run a 1×1 convolution as a convolution, or as a GEMM"},
                       &ConvShape::lowering)};
}

std::vector<Dimension> convDimensions() {
    return {
        memberDimension({"batch", "batch (images)", 1, 256}, &ConvShape::batch),
        memberDimension({"cin", "cin (input channels)", 16, 2048, 32}, &ConvShape::inChannels),
        memberDimension({"cout", "cout (output channels)", 16, 2048, 32}, &ConvShape::outChannels),
        {"size", "size (of each axis)", 7, 224, 1,
         [](const Workload& workload) { return workload.conv().axes.back().size; },
         [](Workload& workload, std::int64_t size) {
             for (ConvAxis& axis : workload.conv().axes)
                 axis.size = size;
         }}};
}

struct ConvRules : OperationRules {
    ConvRules()
        : OperationRules("conv", OperationKind::Product, ConvShape{}, convWords(), productWords,
                         convDimensions()) {}

    void validate(const Workload& workload) const override {
        const ConvShape& conv = workload.conv();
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

    std::string label(const Workload& workload) const override {
        const ConvShape& conv = workload.conv();
        std::vector<std::int64_t> input = {conv.batch, conv.inChannels};
        std::vector<std::int64_t> kernel;
        for (const ConvAxis& axis : conv.axes) {
            input.push_back(axis.size);
            kernel.push_back(axis.kernel);
        }
        const std::string stride = writePerAxis(conv.axes, &ConvAxis::stride);
        return fmt::format("{}{} conv {}→{}", writeExtents(kernel, "×"),
                           stride == "1" ? "" : "/" + stride, writeExtents(input, "×"),
                           conv.outChannels);
    }

    std::vector<Stage> stages(const Workload& workload, const CostOptions& options) const override {
        return productStages(workload, options);
    }

    std::string flopFactors(const Workload& workload) const override {
        const GemmView view = gemmView(workload);
        const std::string start =
            view.batch > 1 ? "2 × " + formatCount(view.batch) + " groups" : "2";
        if (workload.conv().transposed)
            return joinText({start, formatCount(view.m), formatCount(view.n), formatCount(view.k)},
                            " × ");
        const std::int64_t taps = kernelTaps(workload.conv());
        const std::int64_t inputs = view.k / taps;
        return fmt::format("{} × {} positions × {} out × {} in × {}", start, formatCount(view.m),
                           formatCount(view.n), formatCount(inputs), countOf(taps, "tap"));
    }
};

} // namespace

const OperationRules& ConvShape::rules() {
    static const ConvRules rules;
    return rules;
}

} // namespace rafter
