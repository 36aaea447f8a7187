#include "core/base/text_search.h"
#include "core/io/read/onnx/onnx_recipes.h"
#include "core/io/read/onnx/onnx_values.h"

#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>

// ONNX infers shapes for us a node at a time. Over a whole graph it would lose them all after the
// first operator newer than itself, or the first Reshape to a computed shape.
namespace rafter {
namespace {

// This is the newest opset that every supported release of the library has. Newer nodes are
// rewritten to it.
constexpr std::int64_t newestOpset = 17;

// Operators, of later opsets or of ONNX Runtime, whose output has the shape of their first input.
bool keepsShape(const std::string& op) {
    if (isOnnxDequantizer(op) || (isOnnxQuantizer(op) && op != "DynamicQuantizeLinear"))
        return true;
    return isListed(
        op,
        "Gelu FastGelu BiasGelu QuickGelu Mish Swish GroupNormalization GroupNorm RMSNormalization "
        "LayerNormalization SimplifiedLayerNormalization SkipLayerNormalization "
        "SkipSimplifiedLayerNormalization RotaryEmbedding BitwiseNot "
        "QLinearSigmoid QLinearLeakyRelu QLinearSoftmax Cast CastLike Identity");
}

void setOutput(const onnx::NodeProto& node, int index, OnnxValue value, OnnxValues& values) {
    if (index >= node.output_size())
        return;
    if (value.dims && !onnxElementCount(*value.dims))
        value.dims.reset();
    if (!value.dims)
        value.lostAt = node.op_type();
    for (int input = node.input_size(); input-- > 0 && !value.dims;) {
        if (!node.input(input).empty() && !values.input(node, input).dims)
            value.lostAt = values.input(node, input).lostAt;
    }
    values[node.output(index)] = std::move(value);
}

OnnxValue valueOfConstant(const onnx::NodeProto& node) {
    if (const onnx::AttributeProto* tensor = findAttribute(node, "value"))
        return valueOfTensor(tensor->t());
    onnx::TensorProto tensor;
    tensor.set_data_type(onnx::TensorProto::INT64);
    if (const onnx::AttributeProto* list = findAttribute(node, "value_ints")) {
        tensor.add_dims(list->ints_size());
        *tensor.mutable_int64_data() = list->ints();
    } else if (const onnx::AttributeProto* integer = findAttribute(node, "value_int")) {
        tensor.add_int64_data(integer->i());
    } else if (const onnx::AttributeProto* real = findAttribute(node, "value_float")) {
        tensor.set_data_type(onnx::TensorProto::FLOAT);
        tensor.add_float_data(real->f());
    } else {
        return {};
    }
    return valueOfTensor(tensor);
}

OnnxValue valueWithSameShape(const onnx::NodeProto& node, const OnnxValues& values) {
    const std::string& op = node.op_type();
    OnnxValue value{values.input(node, isOnnxDequantizer(op) || op == "CastLike" ? 1 : 0).type,
                    values.input(node, 0).dims};
    if (op == "Cast")
        value.type = static_cast<int>(integerAttribute(node, "to", 0));
    if (isOnnxQuantizer(op))
        value.type = containsText(op, "FP4")           ? onnxFloat4E2m1
                     : containsText(op, "FP8")         ? onnxFloat8E4m3
                     : values.input(node, 2).type != 0 ? values.input(node, 2).type
                                                       : static_cast<int>(onnx::TensorProto::UINT8);
    if (const std::int64_t stated = integerAttribute(node, "output_dtype", 0); stated != 0)
        value.type = static_cast<int>(stated);
    return value;
}

void setIntegers(onnx::NodeProto& node, const std::string& name,
                 const std::vector<double>& integers) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    attribute.set_type(onnx::AttributeProto::INTS);
    for (const double integer : integers)
        attribute.add_ints(static_cast<std::int64_t>(std::clamp(integer, -1e6, 1e6)));
}

// Returns the standard operator that gives the same shape, with the inputs that it takes.
onnx::NodeProto standardEquivalent(const onnx::NodeProto& node) {
    struct Equivalent {
        const char* op;
        std::vector<int> inputs;
    };
    static const std::unordered_map<std::string, Equivalent> equivalents = {
        {"FusedConv", {"Conv", {0, 1}}},
        {"FusedGemm", {"Gemm", {0, 1}}},
        {"QGemm", {"Gemm", {0, 3}}},
        {"DynamicQuantizeMatMul", {"MatMul", {0, 1}}},
        {"MatMulIntegerToFloat", {"MatMul", {0, 1}}},
        {"QLinearAdd", {"Add", {0, 3}}},
        {"QLinearMul", {"Add", {0, 3}}},
        {"BitwiseAnd", {"Add", {0, 1}}},
        {"BitwiseOr", {"Add", {0, 1}}},
        {"QLinearGlobalAveragePool", {"GlobalAveragePool", {0}}},
        {"QLinearAveragePool", {"AveragePool", {0}}}};
    onnx::NodeProto standard = node;
    const auto found = equivalents.find(node.op_type());
    if ((found == equivalents.end() && node.op_type() != "QLinearConcat") ||
        integerAttribute(node, "channels_last", 0) != 0)
        return standard;
    standard.clear_domain();
    standard.clear_input();
    standard.set_op_type(found == equivalents.end() ? "Concat" : found->second.op);
    for (int index = 0; index < node.input_size(); ++index) {
        if (found == equivalents.end() ? index % 3 == 2
                                       : std::ranges::count(found->second.inputs, index) > 0)
            standard.add_input(node.input(index));
    }
    return standard;
}

// Drops the attributes that have no bearing on shapes, and makes a Reduce's axes an attribute.
onnx::NodeProto olderForm(const onnx::NodeProto& node, const OnnxValues& values) {
    onnx::NodeProto older = standardEquivalent(node);
    auto& attributes = *older.mutable_attribute();
    const auto isIdle = [&](const onnx::AttributeProto& attribute) {
        const bool allOnes = std::all_of(attribute.ints().begin(), attribute.ints().end(),
                                         [](auto value) { return value == 1; });
        return isListed(attribute.name(), "antialias saturate num_outputs channels_last activation "
                                          "activation_params activation_alpha") ||
               (attribute.name() == "dilations" && allOnes) ||
               (attribute.name() == "noop_with_empty_axes" && attribute.i() == 0) ||
               (attribute.name() == "keep_aspect_ratio_policy" && attribute.s() == "stretch");
    };
    attributes.erase(std::remove_if(attributes.begin(), attributes.end(), isIdle),
                     attributes.end());
    const auto& axes = values.input(node, 1).contents;
    if (node.op_type().starts_with("Reduce") && node.op_type() != "ReduceSum" && axes) {
        setIntegers(older, "axes", *axes);
        older.mutable_input()->RemoveLast();
    }
    return older;
}

// The library trusts a model, and would divide by a zero stride or index past a tensor's rank.
bool isSafeToInfer(const onnx::NodeProto& node, const OnnxValues& values) {
    for (int index = 0; index < node.input_size(); ++index) {
        if (!node.input(index).empty() && !values.input(node, index).dims)
            return false;
    }
    for (const onnx::AttributeProto& attribute : node.attribute()) {
        const bool mustBePositive = isListed(attribute.name(), "strides dilations kernel_shape");
        const auto isWild = [&](std::int64_t value) {
            return value > 1 << 24 || value < (mustBePositive ? 1 : -(1 << 24));
        };
        if (attribute.has_g() ||
            (attribute.name() == "blocksize" && (attribute.i() < 1 || attribute.i() > 1 << 12)) ||
            (node.op_type() != "Slice" &&
             std::any_of(attribute.ints().begin(), attribute.ints().end(), isWild)))
            return false;
    }
    const OnnxValue& input = values.input(node, 0);
    const OnnxValue& weight = values.input(node, node.op_type() == "QLinearConv" ? 3 : 1);
    // It would also make one axis for each element of a shape that it cannot read.
    if (isListed(node.op_type(), "ConstantOfShape Expand Reshape"))
        return input.dims && values.input(node, node.input_size() - 1).contents;
    if (containsText(node.op_type(), "Conv"))
        return input.dims && weight.dims && input.dims->size() > 2 &&
               input.dims->size() == weight.dims->size();
    return input.dims.has_value();
}

void addOnnxInput(onnx::GraphProto& graph, const std::string& name, const OnnxValue& value) {
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(name);
    onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
    // Types of later releases, such as fp8, stand in as float: only the shape matters here.
    const bool isKnownType = value.type > 0 && value.type <= onnx::TensorProto::BFLOAT16;
    type.set_elem_type(isKnownType ? value.type : static_cast<int>(onnx::TensorProto::FLOAT));
    type.mutable_shape();
    for (const std::int64_t extent : *value.dims)
        type.mutable_shape()->add_dim()->set_dim_value(extent);
    if (!value.contents)
        return;
    onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(name);
    tensor.set_data_type(type.elem_type());
    tensor.mutable_dims()->Add(value.dims->begin(), value.dims->end());
    for (const double element : *value.contents) {
        if (value.type == onnx::TensorProto::INT64)
            tensor.add_int64_data(static_cast<std::int64_t>(std::clamp(element, -0x1p60, 0x1p60)));
        else if (value.type == onnx::TensorProto::FLOAT)
            tensor.add_float_data(static_cast<float>(std::clamp(element, -1e30, 1e30)));
        else
            tensor.add_int32_data(static_cast<std::int32_t>(std::clamp(element, -0x1p30, 0x1p30)));
    }
}

OnnxValue valueOfType(const onnx::TypeProto::Tensor& type) {
    OnnxValue value{type.elem_type()};
    if (type.has_shape())
        value.dims.emplace();
    for (const auto& extent : type.shape().dim())
        value.dims->push_back(extent.has_dim_value() ? extent.dim_value() : -1);
    return value;
}

void inferWithLibrary(const onnx::NodeProto& node, std::int64_t opset, OnnxValues& values) {
    onnx::ModelProto model;
    model.set_ir_version(onnx::IR_VERSION);
    const auto version = static_cast<int>(std::clamp<std::int64_t>(opset, 1, newestOpset));
    model.add_opset_import()->set_version(version);
    onnx::GraphProto& graph = *model.mutable_graph();
    onnx::NodeProto& older = *graph.add_node() = olderForm(node, values);
    if (older.domain() == "ai.onnx")
        older.clear_domain();
    const onnx::OpSchema* schema =
        older.domain().empty() ? onnx::OpSchemaRegistry::Schema(older.op_type(), version) : nullptr;
    if (!schema || !isSafeToInfer(older, values))
        return;
    for (int index = 0; index < older.input_size(); ++index) {
        if (older.input(index).empty())
            continue;
        const std::string name = "in" + std::to_string(index);
        addOnnxInput(graph, name, values.input(older, index));
        older.set_input(index, name);
    }
    for (int index = 0; index < older.output_size(); ++index)
        older.set_output(index, std::to_string(index));
    try {
        schema->Verify(older);
        onnx::shape_inference::InferShapes(model);
    } catch (const std::exception&) {
        return; // the products that depend on this node are listed as unknown
    }
    for (const onnx::ValueInfoProto& output : graph.value_info())
        setOutput(node, std::stoi(output.name()), valueOfType(output.type().tensor_type()), values);
}

} // namespace

void inferOutputs(const onnx::NodeProto& node, std::int64_t opset, OnnxValues& values) {
    const std::string& op = node.op_type();
    if (node.output_size() == 0)
        return;
    for (int index = 0; index < node.output_size(); ++index)
        setOutput(node, index, {}, values);
    if (op == "Constant")
        return setOutput(node, 0, valueOfConstant(node), values);
    if (keepsShape(op)) {
        setOutput(node, 0, valueWithSameShape(node, values), values);
        if (op.starts_with("Skip"))
            setOutput(node, 3, valueWithSameShape(node, values), values);
    } else if (OnnxValue value = valueWithSameShape(node, values);
               hasPackedWeights(node) && value.dims && !value.dims->empty()) {
        value.dims->back() = integerAttribute(node, "N", -1);
        setOutput(node, 0, value, values);
    } else {
        inferWithLibrary(node, opset, values);
    }
    OnnxValue& output = values[node.output(0)];
    output.contents = foldContents(node, values, output);
}

} // namespace rafter
