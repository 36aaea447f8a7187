#include "core/io/read/onnx/onnx_recipes.h"

#include "core/base/text.h"
#include "core/base/text_search.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

namespace rafter {
namespace {

Recipe recipeOfPackedWeights(const onnx::NodeProto& node, Names& notes) {
    constexpr int int8Activations = 4;
    const std::int64_t bits = integerAttribute(node, "bits", 4);
    if (bits == 8)
        return recipeNamed("w8a16");
    if (bits != 4 || node.op_type() == "MatMulBnb4")
        addOnce(notes, fmt::format("No recipe has the {}-bit weights of {}, so they are read as "
                                   "4-bit integers.",
                                   bits, node.op_type()));
    return fourBitIntegers(integerAttribute(node, "accuracy_level", 0) == int8Activations,
                           integerAttribute(node, "block_size", defaultScaleGroup));
}

Recipe recipeOfFp8(const OnnxOrigin& input, const OnnxOrigin& weight) {
    if (onnxElementOf(input.quantizedType) != OnnxElement::Fp8)
        return recipeNamed("w8a16-fp8");
    if (weight.blockSize > 0)
        return recipeNamed(weight.blockSize <= 64 ? "mxfp8" : "fp8-block");
    return recipeNamed(input.hasSeveralScales && weight.hasSeveralScales ? "fp8-rowwise"
                                                                         : "fp8-tensorwise");
}

Recipe recipeOfFp4(const OnnxOrigin& input, const OnnxOrigin& weight, Names& notes) {
    const bool isWeightOnly = onnxElementOf(input.quantizedType) != OnnxElement::Fp4;
    const std::string name = std::string(isWeightOnly ? "w4a16-" : "") +
                             (weight.blockSize > 0 && weight.blockSize <= 16 ? "nvfp4" : "mxfp4");
    if (weight.blockSize != 16 && weight.blockSize != 32)
        addOnce(notes, fmt::format("Some fp4 weights have no scale for each 16 or 32 of them. They "
                                   "are read as {}, which is nearest.",
                                   name));
    return recipeNamed(name);
}

std::optional<Recipe> recipeOfDequantized(const OnnxOrigin& input, const OnnxOrigin& weight,
                                          Names& notes) {
    const bool isInt8 = onnxElementOf(input.quantizedType) == OnnxElement::Int8;
    switch (onnxElementOf(weight.quantizedType)) {
    case OnnxElement::Int8:
        return recipeNamed(isInt8 ? "int8" : "w8a16");
    case OnnxElement::Int4:
        return fourBitIntegers(isInt8, weight.blockSize);
    case OnnxElement::Fp8:
        return recipeOfFp8(input, weight);
    case OnnxElement::Fp4:
        return recipeOfFp4(input, weight, notes);
    case OnnxElement::Other:
        break;
    }
    return std::nullopt;
}

void setIntegerRecipe(Workload& workload, const onnx::NodeProto& node, const OnnxValue& input) {
    const std::string& op = node.op_type();
    workload.recipe = findRecipe("int8");
    const bool isDynamic = op == "DynamicQuantizeMatMul" || input.origin.isScaledAtRunTime;
    workload.quantize = isDynamic ? QuantizeMode::Dynamic : QuantizeMode::None;
    if (op.starts_with("QLinear") || (op == "QGemm" && node.input_size() > 7))
        workload.out = DataType::Int8;
    else if (op.ends_with("Integer") && !isDynamic)
        workload.out = DataType::Int32;
}

// An fp32 product has no recipe, so that it takes the device's baseline.
std::optional<Recipe> recipeOfFloats(int type) {
    return findRecipe(type == onnx::TensorProto::FLOAT16    ? "fp16"
                      : type == onnx::TensorProto::BFLOAT16 ? "bf16"
                      : type == onnx::TensorProto::DOUBLE   ? "fp64"
                                                            : "");
}

} // namespace

bool hasPackedWeights(const onnx::NodeProto& node) {
    return isListed(node.op_type(), "MatMulNBits MatMulBnb4");
}

void setOnnxRecipe(Workload& workload, const onnx::NodeProto& node, const OnnxValue& input,
                   const OnnxValue& weight, Names& notes) {
    if (hasPackedWeights(node)) {
        workload.recipe = recipeOfPackedWeights(node, notes);
        return;
    }
    if (node.op_type().starts_with('Q') || containsAny(node.op_type(), {"Integer", "Quantize"}))
        return setIntegerRecipe(workload, node, input);
    workload.recipe = recipeOfDequantized(input.origin, weight.origin, notes);
    const bool quantizesInput = workload.recipe && workload.recipe->quantizesActivations();
    if (quantizesInput && !input.origin.isScaledAtRunTime)
        workload.quantize = QuantizeMode::Static;
    if ((!workload.recipe && weight.origin.quantizedType != 0) ||
        (!quantizesInput && input.origin.quantizedType != 0))
        addOnce(notes, fmt::format("No recipe has the quantized types of some products' operands, "
                                   "so they are read {}.",
                                   workload.recipe ? "with 16-bit activations" : "as unquantized"));
    if (!workload.recipe)
        workload.recipe = recipeOfFloats(weight.type);
}

} // namespace rafter
