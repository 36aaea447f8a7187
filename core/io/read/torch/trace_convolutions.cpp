#include "core/io/read/torch/trace_convolutions.h"

#include "core/base/text_search.h"
#include "core/io/read/text/size_arithmetic.h"
#include "core/io/read/word_lists.h"

#include <algorithm>

namespace rafter {
namespace {

// The positions of a convolution's arguments; -1 where it has none.
struct ConvSignature {
    std::string_view name;
    int input, weight, bias, stride, padding, dilation, transposed, outputPadding, groups, mask;
};

constexpr ConvSignature convSignatures[] = {
    {"aten::convolution", 0, 1, 2, 3, 4, 5, 6, 7, 8, -1},
    {"aten::_convolution", 0, 1, 2, 3, 4, 5, 6, 7, 8, -1},
    {"aten::cudnn_convolution", 0, 1, -1, 3, 2, 4, -1, -1, 5, -1},
    {"aten::miopen_convolution", 0, 1, 2, 4, 3, 5, -1, -1, 6, -1},
    {"aten::convolution_backward", 1, 2, -1, 4, 5, 6, 7, 8, 9, 10},
    {"aten::cudnn_convolution_backward", 0, 2, -1, 4, 3, 5, -1, -1, 6, 10}};

// Before PyTorch 1.11, each gradient had an operator of its own within the backward one.
constexpr std::string_view oldInputGradient = "aten::cudnn_convolution_backward_input";
constexpr std::string_view oldWeightGradient = "aten::cudnn_convolution_backward_weight";

const ConvSignature* findConvSignature(std::string_view name) {
    const auto* found = std::ranges::find(convSignatures, name, &ConvSignature::name);
    return found == std::end(convSignatures) ? nullptr : found;
}

bool isOldGradient(std::string_view name) {
    return isOneOf(name, {oldInputGradient, oldWeightGradient});
}

// What the tensors' shapes alone say of a convolution that is not transposed.
ConvShape convOfTensors(const Extents& input, const Extents& weight) {
    ConvShape conv{input[0], input[1], weight[0], input[1] / std::max<std::int64_t>(weight[1], 1)};
    for (std::size_t axis = 2; axis < input.size(); ++axis)
        conv.axes.push_back({input[axis], weight[axis]});
    return conv;
}

bool setRecordedGeometry(ConvShape& conv, const OperatorCall& call,
                         const ConvSignature& signature) {
    const Extents stride = valueAt(call, signature.stride);
    const Extents padding = valueAt(call, signature.padding);
    const Extents dilation = valueAt(call, signature.dilation);
    if (stride.empty() || padding.empty() || dilation.empty())
        return false;
    conv.transposed = inputAt(call.values, signature.transposed) == "True";
    if (conv.transposed) {
        conv.groups = std::max<std::int64_t>(inputAt(valueAt(call, signature.groups), 0), 1);
        conv.outChannels = checkedProduct(call.dims[signature.weight][1], conv.groups);
    }
    const Extents outputPadding =
        conv.transposed ? valueAt(call, signature.outputPadding) : Extents();
    for (std::ptrdiff_t index = 0; index < std::ssize(conv.axes); ++index) {
        const auto onAxis = [&](const Extents& values) {
            return inputAt(values, values.size() == 1 ? 0 : index);
        };
        ConvAxis& axis = conv.axes[index];
        axis = {axis.size,       axis.kernel,      onAxis(stride),       onAxis(padding),
                onAxis(padding), onAxis(dilation), onAxis(outputPadding)};
    }
    return true;
}

// Takes stride and padding from the model's layers with the same tensors, if they all agree.
bool setKnownGeometry(ConvShape& conv, const std::vector<Workload>& layers) {
    const std::vector<ConvAxis>* agreed = nullptr;
    for (const Workload& layer : layers) {
        if (layer.op() != Operation::Conv)
            continue;
        const ConvShape& known = layer.conv();
        if (known.transposed || known.inChannels != conv.inChannels ||
            known.outChannels != conv.outChannels || known.groups != conv.groups ||
            !std::ranges::equal(known.axes, conv.axes,
                                [](const ConvAxis& one, const ConvAxis& other) {
                                    return one.size == other.size && one.kernel == other.kernel;
                                }))
            continue;
        if (agreed && *agreed != known.axes)
            return false;
        agreed = &known.axes;
    }
    if (agreed)
        conv.axes = *agreed;
    return agreed != nullptr;
}

Workload withWords(const Workload& workload, const std::vector<Word>& words) {
    WordLine line = toWordLine(workload);
    for (const WordInfo& info : wordsOf(workload.op())) {
        if (const Word* word = findWord(words, info.key)) {
            removeWord(line.words, info.key);
            line.words.push_back({word->key, expandValues(*word).front()});
        }
    }
    return expandWords(line).front();
}

Workload convWorkload(const OperatorCall& call, const ConvSignature& signature,
                      const SuppliedShapes& supplied) {
    const Extents input = inputAt(call.dims, signature.input);
    const Extents weight = inputAt(call.dims, signature.weight);
    if (input.size() < 3 || input.size() > 5 || weight.size() != input.size())
        failWithoutShapes();
    Workload workload{.shape = convOfTensors(input, weight)};
    const Extents strides = inputAt(call.strides, signature.input);
    workload.conv().layout = inputAt(strides, 1) == 1 && input[1] > 1 ? Layout::Nhwc : Layout::Nchw;
    workload.bias = !inputAt(call.dims, signature.bias).empty();
    workload.recipe = plainRecipeOf(inputAt(call.types, signature.input), supplied);
    if (setRecordedGeometry(workload.conv(), call, signature) ||
        setKnownGeometry(workload.conv(), supplied.layers))
        return workload;
    if (!findWord(supplied.words, "stride") || !findWord(supplied.words, "pad"))
        throw InputError(
            "the trace has no stride or padding for them. Profile with PyTorch 2.1 or "
            "later; or give the model's layers with --from FILE; or, if all are alike, "
            "add the words stride= and pad=.");
    std::vector<Word> geometry = supplied.words;
    std::erase_if(geometry, [](const Word& word) { return !isGeometryWord(word.key); });
    return withWords(workload, geometry);
}

} // namespace

bool isConvolutionOperator(std::string_view name) {
    return findConvSignature(name) || isOldGradient(name);
}

bool supersedesConvolution(const OperatorCall& inner, const OperatorCall& outer) {
    return inner.name == outer.name ||
           (outer.name == "aten::cudnn_convolution_backward" && isOldGradient(inner.name));
}

bool isGeometryWord(std::string_view key) {
    return isListed(key, "stride pad dilation");
}

CallWorkload convolutionOfCall(const OperatorCall& call, const OperatorCall* outer,
                               const SuppliedShapes& supplied) {
    const OperatorCall& described = isOldGradient(call.name) && outer ? *outer : call;
    const ConvSignature* signature = findConvSignature(described.name);
    if (!signature)
        failWithoutShapes();
    Workload workload = convWorkload(described, *signature, supplied);
    if (signature->mask < 0)
        return {workload};
    const Extents mask = isOldGradient(call.name) ? Extents{call.name == oldInputGradient,
                                                            call.name == oldWeightGradient}
                                                  : valueAt(call, signature->mask);
    if (mask.size() < 2 || (mask[0] == 0 && mask[1] == 0))
        throw InputError(
            "the trace does not show them computing the gradient of an input or a weight.");
    if (mask[0] != 0 && mask[1] != 0)
        return {workload, true};
    workload.pass = mask[0] != 0 ? Pass::Dgrad : Pass::Wgrad;
    return {workload};
}

} // namespace rafter
