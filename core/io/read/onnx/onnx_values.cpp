#include "core/io/read/onnx/onnx_values.h"

#include "core/base/text_search.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace rafter {
namespace {

using Contents = std::vector<double>;

template <typename Element, typename Listed>
Contents contentsOf(const onnx::TensorProto& tensor, const Listed& listed) {
    if (!tensor.has_raw_data())
        return Contents(listed.begin(), listed.end());
    std::vector<Element> elements(tensor.raw_data().size() / sizeof(Element));
    std::copy_n(tensor.raw_data().data(), elements.size() * sizeof(Element),
                reinterpret_cast<char*>(elements.data()));
    return Contents(elements.begin(), elements.end());
}

std::optional<double> foldElement(const std::string& op, double first, double second,
                                  double third) {
    if (isListed(op, "Identity Cast CastLike Reshape Squeeze Unsqueeze Flatten Expand"))
        return first;
    static const std::unordered_map<std::string, double (*)(double, double)> operations = {
        {"Add", [](double a, double b) { return a + b; }},
        {"Sub", [](double a, double b) { return a - b; }},
        {"Mul", [](double a, double b) { return a * b; }},
        {"Div", [](double a, double b) { return a / b; }},
        {"Mod", [](double a, double b) { return a - b * std::floor(a / b); }},
        {"Max", [](double a, double b) { return std::max(a, b); }},
        {"Min", [](double a, double b) { return std::min(a, b); }},
        {"Equal", [](double a, double b) { return a == b ? 1.0 : 0.0; }},
        {"Less", [](double a, double b) { return a < b ? 1.0 : 0.0; }},
        {"Greater", [](double a, double b) { return a > b ? 1.0 : 0.0; }},
        {"Not", [](double a, double) { return a == 0 ? 1.0 : 0.0; }},
        {"Neg", [](double a, double) { return -a; }},
        {"Floor", [](double a, double) { return std::floor(a); }},
        {"Ceil", [](double a, double) { return std::ceil(a); }},
        {"Sqrt", [](double a, double) { return std::sqrt(a); }}};
    if (op == "Where")
        return first != 0 ? second : third;
    const auto found = operations.find(op);
    return found == operations.end() || std::isfinite(third)
               ? std::nullopt
               : std::optional(found->second(first, second));
}

// An operand has one element, or as many as the output.
std::optional<Contents> foldElementwise(const std::string& op, const std::vector<Contents>& inputs,
                                        std::size_t count) {
    const std::size_t operands =
        isListed(op, "CastLike Reshape Squeeze Unsqueeze Expand") ? 1 : inputs.size();
    Contents output;
    for (std::size_t index = 0; index < count; ++index) {
        std::array<double, 3> elements = {NAN, NAN, NAN};
        for (std::size_t operand = 0; operand < operands; ++operand) {
            const Contents& input = inputs[operand];
            if (operand >= elements.size() || (input.size() != 1 && input.size() != count))
                return std::nullopt;
            elements[operand] = input[index % input.size()];
        }
        const std::optional<double> element =
            foldElement(op, elements[0], elements[1], elements[2]);
        if (!element)
            return std::nullopt;
        output.push_back(*element);
    }
    return output;
}

// From a list, with negative indices counting from its end.
std::optional<Contents> picked(const Contents& list, const Contents& indices) {
    Contents output;
    for (const double given : indices) {
        const double index = given < 0 ? given + static_cast<double>(list.size()) : given;
        if (!(index >= 0 && index < static_cast<double>(list.size())))
            return std::nullopt;
        output.push_back(list[static_cast<std::size_t>(index)]);
    }
    return output;
}

Contents progression(double first, double step, std::size_t count) {
    Contents output;
    for (std::size_t index = 0; index < count; ++index)
        output.push_back(first + step * static_cast<double>(index));
    return output;
}

// `count` elements of a list, where the output's shape has already told how many.
std::optional<Contents> sliced(const Contents& list, double start, double step, std::size_t count) {
    const auto size = static_cast<double>(list.size());
    return picked(list,
                  progression(std::max(0.0, std::min(start < 0 ? start + size : start, size - 1)),
                              step, count));
}

std::optional<Contents> foldKnownInputs(const onnx::NodeProto& node,
                                        const std::vector<Contents>& inputs, bool firstIsList,
                                        std::size_t count) {
    const std::string& op = node.op_type();
    const auto scalar = [&](std::size_t index, double fallback) {
        return index < inputs.size() && !inputs[index].empty() ? inputs[index][0] : fallback;
    };
    if (op == "Gather" && firstIsList && inputs.size() == 2)
        return picked(inputs[0], inputs[1]);
    if (const OnnxDims starts = integersAttribute(node, "starts"); op == "Slice" && firstIsList)
        return sliced(inputs[0], scalar(1, starts.empty() ? 0 : static_cast<double>(starts[0])),
                      scalar(4, 1), count);
    if (op == "Range")
        return progression(scalar(0, 0), scalar(2, 1), count);
    if (op == "Concat" && firstIsList) {
        Contents joined;
        for (const Contents& input : inputs)
            joined.insert(joined.end(), input.begin(), input.end());
        return joined;
    }
    if (op == "ConstantOfShape") {
        const onnx::AttributeProto* fill = findAttribute(node, "value");
        const std::optional<Contents> value =
            fill ? valueOfTensor(fill->t()).contents : Contents{0};
        return value ? foldElementwise("Identity", {*value}, count) : std::nullopt;
    }
    if (op == "ReduceProd" && count == 1)
        return Contents{
            std::accumulate(inputs[0].begin(), inputs[0].end(), 1.0, std::multiplies())};
    return foldElementwise(op, inputs, count);
}

// How exporters reorder the amounts of a Pad: as a matrix, with its rows reversed, transposed.
std::optional<Contents> foldMatrix(const onnx::NodeProto& node, const std::vector<Contents>& inputs,
                                   const OnnxDims& dims, std::size_t count) {
    const auto rows = static_cast<std::size_t>(dims[0]);
    const auto columns = static_cast<std::size_t>(dims[1]);
    const OnnxDims order = integersAttribute(node, "perm");
    const bool transposes = node.op_type() == "Transpose" && (order.empty() || order[0] == 1);
    const bool reverses = node.op_type() == "Slice" && inputs.size() == 5 &&
                          inputs[3] == Contents{0} && inputs[4] == Contents{-1};
    if ((!transposes && !reverses) || count != rows * columns)
        return std::nullopt;
    Contents output;
    for (std::size_t index = 0; index < count; ++index)
        output.push_back(
            inputs[0].at(transposes ? index % rows * columns + index / rows
                                    : (rows - 1 - index / columns) * columns + index % columns));
    return output;
}

} // namespace

const OnnxValue& OnnxValues::input(const onnx::NodeProto& node, int index) const {
    static const OnnxValue unknown;
    if (index < 0 || index >= node.input_size() || node.input(index).empty())
        return unknown;
    const auto found = m_values.find(node.input(index));
    return found == m_values.end() ? unknown : found->second;
}

std::optional<std::int64_t> onnxElementCount(const OnnxDims& dims) {
    constexpr std::size_t mostAxes = 32;
    double bound = 1;
    for (const std::int64_t extent : dims)
        bound *= extent < 0 ? INFINITY : std::max(static_cast<double>(extent), 1.0);
    if (bound > 0x1p50 || dims.size() > mostAxes)
        return std::nullopt;
    return std::accumulate(dims.begin(), dims.end(), std::int64_t{1}, std::multiplies());
}

OnnxValue valueOfTensor(const onnx::TensorProto& tensor) {
    OnnxValue value{tensor.data_type(), OnnxDims(tensor.dims().begin(), tensor.dims().end())};
    const std::optional<std::int64_t> count = onnxElementCount(*value.dims);
    if (!count)
        value.dims.reset();
    if (!count || *count > mostOnnxContents)
        return value;
    if (value.type == onnx::TensorProto::INT64)
        value.contents = contentsOf<std::int64_t>(tensor, tensor.int64_data());
    else if (value.type == onnx::TensorProto::INT32)
        value.contents = contentsOf<std::int32_t>(tensor, tensor.int32_data());
    else if (value.type == onnx::TensorProto::BOOL)
        value.contents = contentsOf<std::uint8_t>(tensor, tensor.int32_data());
    else if (value.type == onnx::TensorProto::FLOAT)
        value.contents = contentsOf<float>(tensor, tensor.float_data());
    if (value.contents && (std::ssize(*value.contents) != *count ||
                           !std::ranges::all_of(*value.contents, [](double element) {
                               return std::isfinite(element);
                           })))
        value.contents.reset(); // stored in another file, or of no use for a shape
    return value;
}

const onnx::AttributeProto* findAttribute(const onnx::NodeProto& node, const std::string& name) {
    for (const onnx::AttributeProto& attribute : node.attribute()) {
        if (attribute.name() == name)
            return &attribute;
    }
    return nullptr;
}

std::int64_t integerAttribute(const onnx::NodeProto& node, const std::string& name,
                              std::int64_t fallback) {
    const onnx::AttributeProto* attribute = findAttribute(node, name);
    return attribute ? attribute->i() : fallback;
}

OnnxDims integersAttribute(const onnx::NodeProto& node, const std::string& name) {
    const onnx::AttributeProto* attribute = findAttribute(node, name);
    return attribute ? OnnxDims(attribute->ints().begin(), attribute->ints().end()) : OnnxDims();
}

std::optional<Contents> foldContents(const onnx::NodeProto& node, const OnnxValues& values,
                                     const OnnxValue& output) {
    const std::optional<std::int64_t> count =
        output.dims ? onnxElementCount(*output.dims) : std::nullopt;
    const OnnxValue& first = values.input(node, 0);
    if (!count || *count > mostOnnxContents || !first.dims)
        return std::nullopt;
    if (node.op_type() == "Shape")
        return sliced(Contents(first.dims->begin(), first.dims->end()),
                      static_cast<double>(integerAttribute(node, "start", 0)), 1, *count);
    if (node.op_type() == "Size" && *count == 1)
        return Contents{static_cast<double>(onnxElementCount(*first.dims).value_or(0))};
    std::vector<Contents> inputs;
    for (int index = 0; index < node.input_size(); ++index) {
        const std::optional<Contents>& contents = values.input(node, index).contents;
        if (!contents && !node.input(index).empty())
            return std::nullopt;
        inputs.push_back(contents.value_or(Contents()));
    }
    std::optional<Contents> folded = foldKnownInputs(node, inputs, first.dims->size() == 1, *count);
    if (!folded && first.dims->size() == 2)
        folded = foldMatrix(node, inputs, *first.dims, *count);
    if (!folded || std::ssize(*folded) != *count)
        return std::nullopt;
    for (double& element : *folded) {
        if (!std::isfinite(element))
            return std::nullopt;
        if (output.type == onnx::TensorProto::INT64 || output.type == onnx::TensorProto::INT32)
            element = std::trunc(element);
    }
    return folded;
}

} // namespace rafter
