#include "core/io/read/onnx/onnx_products.h"

#include "core/base/text_search.h"
#include "core/io/read/onnx/onnx_recipes.h"
#include "core/io/read/text/size_arithmetic.h"
#include "core/workload/geometry.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>

namespace rafter {
namespace {

struct NodeInputs {
    int weight = 1;
    int bias = -1;
};

const NodeInputs* productInputsOf(const std::string& op) {
    static const std::unordered_map<std::string, NodeInputs> products = {
        {"Conv", {1, 2}},
        {"ConvTranspose", {1, 2}},
        {"FusedConv", {1, 2}},
        {"ConvInteger", {}},
        {"QLinearConv", {3, 8}},
        {"Gemm", {1, 2}},
        {"FusedGemm", {1, 2}},
        {"QGemm", {3, 6}},
        {"MatMul", {}},
        {"MatMulInteger", {}},
        {"QLinearMatMul", {3}},
        {"DynamicQuantizeMatMul", {1, 4}},
        {"MatMulIntegerToFloat", {1, 6}},
        {"MatMulBnb4", {}},
        {"MatMulNBits", {1, 5}}};
    const auto found = products.find(op);
    return found == products.end() ? nullptr : &found->second;
}

void setOnnxPadding(ConvShape& conv, const onnx::NodeProto& node) {
    const onnx::AttributeProto* automatic = findAttribute(node, "auto_pad");
    const bool isSame = automatic && automatic->s().starts_with("SAME");
    const OnnxDims outputs = integersAttribute(node, "output_shape");
    for (std::size_t index = 0; index < conv.axes.size(); ++index) {
        ConvAxis& axis = conv.axes[index];
        if (conv.transposed && (isSame || outputs.size() >= conv.axes.size())) {
            const std::int64_t wanted =
                isSame ? checkedProduct(axis.size, axis.stride)
                       : checkedProduct(outputs[outputs.size() - conv.axes.size() + index], 1);
            const std::int64_t total = checkedProduct(axis.size - 1, axis.stride) +
                                       checkedProduct(axis.kernel - 1, axis.dilation) + 1 +
                                       axis.outputPad - wanted;
            axis.outputPad -= std::min<std::int64_t>(total, 0);
            axis.padBefore = std::max<std::int64_t>(total, 0) / 2;
            axis.padAfter = std::max<std::int64_t>(total, 0) - axis.padBefore;
        } else if (isSame) {
            padAsSame(axis);
        }
        if (isSame && automatic->s() == "SAME_LOWER")
            std::swap(axis.padBefore, axis.padAfter);
    }
}

ConvShape onnxConv(const onnx::NodeProto& node, const OnnxDims& input, const OnnxDims& weight) {
    if (input.size() < 3 || input.size() != weight.size())
        throw InputError(fmt::format("its input has {} dimensions, and its weights have {}.",
                                     input.size(), weight.size()));
    ConvShape conv{input[0], input[1], weight[0], integerAttribute(node, "group", 1)};
    conv.transposed = node.op_type() == "ConvTranspose";
    if (conv.transposed)
        conv.outChannels = checkedProduct(weight[1], conv.groups);
    if (conv.inChannels != (conv.transposed ? weight[0] : checkedProduct(weight[1], conv.groups)))
        throw InputError(
            fmt::format("its weights do not fit an input of {} channels.", conv.inChannels));
    const std::size_t axes = input.size() - 2;
    const auto attribute = [&](const char* name, std::size_t index, std::int64_t fallback) {
        const OnnxDims listed = integersAttribute(node, name);
        return index < listed.size() ? checkedProduct(listed[index], 1) : fallback;
    };
    for (std::size_t axis = 0; axis < axes; ++axis)
        conv.axes.push_back({input[axis + 2], weight[axis + 2], attribute("strides", axis, 1),
                             attribute("pads", axis, 0), attribute("pads", axes + axis, 0),
                             attribute("dilations", axis, 1),
                             attribute("output_padding", axis, 0)});
    setOnnxPadding(conv, node);
    return conv;
}

// Operands broadcast as in NumPy. Where only the left operand has a leading extent, the weights are
// shared, so it adds rows; where only the right has, it adds columns.
GemmShape onnxGemm(const onnx::NodeProto& node, OnnxDims left, OnnxDims right) {
    if (left.empty() || right.empty())
        throw InputError("one of its operands is a scalar.");
    if (right.size() == 1)
        right.push_back(1);
    const std::size_t rank = std::max(left.size(), right.size());
    left.insert(left.begin(), rank - left.size(), 1);
    right.insert(right.begin(), rank - right.size(), 1);
    if (integerAttribute(node, "transA", 0) != 0)
        std::swap(left[rank - 1], left[rank - 2]);
    if (integerAttribute(node, "transB", 0) != 0)
        std::swap(right[rank - 1], right[rank - 2]);
    GemmShape gemm{1, left[rank - 2], right[rank - 1], left[rank - 1]};
    if (gemm.k != right[rank - 2])
        throw InputError(
            fmt::format("it multiplies {} columns with {} rows.", gemm.k, right[rank - 2]));
    for (std::size_t axis = 0; axis + 2 < rank; ++axis) {
        std::int64_t& extent = left[axis] == right[axis] ? gemm.batch
                               : right[axis] == 1        ? gemm.m
                                                         : gemm.n;
        extent = checkedProduct(extent, std::max(left[axis], right[axis]));
    }
    return gemm;
}

double weightCountOfProduct(const Workload& workload) {
    if (workload.op() == Operation::Conv)
        return static_cast<double>(weightElements(workload.conv()));
    const GemmShape& gemm = workload.gemm();
    return static_cast<double>(gemm.batch) * static_cast<double>(gemm.n) *
           static_cast<double>(gemm.k);
}

} // namespace

bool isOnnxProduct(const std::string& opType) {
    return productInputsOf(opType) != nullptr;
}

std::optional<OnnxProduct> productOfNode(const onnx::NodeProto& node, const OnnxValues& values,
                                         Names& notes) {
    const NodeInputs& inputs = *productInputsOf(node.op_type());
    const OnnxValue* input = &values.input(node, 0);
    const OnnxValue* weight = &values.input(node, inputs.weight);
    if (!input->dims || !weight->dims)
        return std::nullopt;
    Workload workload;
    if (containsText(node.op_type(), "Conv")) {
        workload.shape = onnxConv(node, *input->dims, *weight->dims);
    } else {
        const OnnxDims packed = {integerAttribute(node, "K", 0), integerAttribute(node, "N", 0)};
        workload.gemm() =
            onnxGemm(node, *input->dims, hasPackedWeights(node) ? packed : *weight->dims);
        // Rafter's weights are on the right, and W·X is the transpose of Xᵀ·Wᵀ.
        if (!input->origin.isActivation && weight->origin.isActivation) {
            std::swap(workload.gemm().m, workload.gemm().n);
            std::swap(input, weight);
        }
    }
    workload.bias =
        inputs.bias >= 0 && inputs.bias < node.input_size() && !node.input(inputs.bias).empty();
    setOnnxRecipe(workload, node, *input, *weight, notes);
    validate(workload);
    const OnnxOrigin& origin = weight->origin;
    if (origin.isActivation && workload.op() == Operation::Gemm)
        return OnnxProduct{workload};
    // Weights that are broadcast over a batch are stored once.
    const double used = weightCountOfProduct(workload);
    const bool isStoredSmaller = !hasPackedWeights(node) && origin.elementCount > 0;
    return OnnxProduct{workload, origin.tensor,
                       isStoredSmaller ? std::min(used, static_cast<double>(origin.elementCount))
                                       : used};
}

} // namespace rafter
