#include "core/base/text_search.h"
#include "core/io/read/onnx/onnx_values.h"

#include <onnx/onnx_pb.h>

#include <algorithm>

// Follows where a tensor's elements come from, through the nodes that only move or rescale them.
namespace rafter {
namespace {

std::int64_t knownElementCount(const OnnxValue& value) {
    return value.dims ? onnxElementCount(*value.dims).value_or(0) : 0;
}

// Returns the input whose elements the node hands on, or null if it computes new ones.
const OnnxValue* handedOnBy(const onnx::NodeProto& node, const OnnxValues& values) {
    const std::string& op = node.op_type();
    const OnnxValue& first = values.input(node, 0);
    if (isListed(op, "Identity Cast CastLike Transpose Reshape Squeeze Unsqueeze Flatten Expand") ||
        isOnnxQuantizer(op) || isOnnxDequantizer(op))
        return &first;
    // Some exporters dequantize weights by hand: they cast, shift by the zero point, and scale.
    const OnnxValue& second = values.input(node, 1);
    if (!isListed(op, "Mul Div Sub Add") || first.origin.isActivation || second.origin.isActivation)
        return nullptr;
    const bool isTie = knownElementCount(first) == knownElementCount(second);
    return (isTie ? second.origin.quantizedType != 0
                  : knownElementCount(second) > knownElementCount(first))
               ? &second
               : &first;
}

// The block is stated by an attribute, or else shows in the number of scales.
void setScaling(OnnxOrigin& origin, const onnx::NodeProto& node, const OnnxValue& quantized,
                const OnnxValue& scales) {
    const std::int64_t count = knownElementCount(scales);
    origin.hasSeveralScales = count > 1;
    origin.blockSize = integerAttribute(node, "block_size", 0);
    if (origin.blockSize == 0 && count > 1 && scales.dims->size() > 1) {
        const auto isLong = [](std::int64_t extent) { return extent > 1; };
        if (std::ranges::count_if(*scales.dims, isLong) > 1)
            origin.blockSize = knownElementCount(quantized) / count;
    }
}

void noteQuantization(OnnxOrigin& origin, const onnx::NodeProto& node, const OnnxValues& values) {
    const std::string& op = node.op_type();
    const OnnxValue& first = values.input(node, 0);
    if (isOnnxQuantizer(op)) {
        origin.quantizedType = 0;
        origin.isScaledAtRunTime = containsText(op, "Dynamic");
    } else if (isOnnxDequantizer(op)) {
        origin.quantizedType = first.type;
        setScaling(origin, node, first, values.input(node, 1));
    } else if (isListed(op, "Cast CastLike")) {
        // Activations in integers, such as an image's bytes, need not be quantized ones.
        const OnnxElement element = onnxElementOf(first.type);
        if (element == OnnxElement::Fp8 || element == OnnxElement::Fp4 ||
            (element != OnnxElement::Other && !origin.isActivation))
            origin.quantizedType = first.type;
    } else if (isListed(op, "Mul Div") && origin.quantizedType != 0 && origin.blockSize == 0) {
        const bool isFirst = handedOnBy(node, values) == &first;
        setScaling(origin, node, values.input(node, isFirst ? 0 : 1),
                   values.input(node, isFirst ? 1 : 0));
    }
}

} // namespace

bool isOnnxQuantizer(const std::string& opType) {
    return opType.ends_with("QuantizeLinear") ||
           isListed(opType, "TRT_FP4DynamicQuantize TRT_MXFP8DynamicQuantize");
}

bool isOnnxDequantizer(const std::string& opType) {
    return opType.ends_with("DequantizeLinear");
}

OnnxElement onnxElementOf(int type) {
    if (type == onnx::TensorProto::INT8 || type == onnx::TensorProto::UINT8)
        return OnnxElement::Int8;
    if (type >= onnxFloat8E4m3 && type < onnxUint4)
        return OnnxElement::Fp8;
    if (type == onnxUint4 || type == onnxInt4)
        return OnnxElement::Int4;
    return type == onnxFloat4E2m1 ? OnnxElement::Fp4 : OnnxElement::Other;
}

OnnxOrigin originOfNew(const std::string& name, const OnnxValue& value, bool isActivation) {
    return {isActivation, name, knownElementCount(value)};
}

void traceOrigins(const onnx::NodeProto& node, OnnxValues& values) {
    bool isActivation = false;
    for (int index = 0; index < node.input_size(); ++index)
        isActivation |= values.input(node, index).origin.isActivation;
    isActivation = isActivation && !isListed(node.op_type(), "Shape Size");
    std::optional<OnnxOrigin> handedOn;
    if (const OnnxValue* source = handedOnBy(node, values)) {
        handedOn = source->origin;
        noteQuantization(*handedOn, node, values);
    }
    for (int index = 0; index < node.output_size(); ++index) {
        const std::string& name = node.output(index);
        if (!name.empty())
            values[name].origin =
                handedOn && index == 0 ? *handedOn : originOfNew(name, values[name], isActivation);
    }
}

} // namespace rafter
