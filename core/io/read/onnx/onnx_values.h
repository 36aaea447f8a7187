#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace onnx {
class NodeProto;
class AttributeProto;
class TensorProto;
} // namespace onnx

// What is known of an ONNX graph's tensors without running it.
namespace rafter {

using OnnxDims = std::vector<std::int64_t>;

struct OnnxValue {
    int type = 0;                 // TensorProto::DataType
    std::optional<OnnxDims> dims; // known in full, or not at all
    // Of a small constant, such as the shape that a Reshape takes.
    std::optional<std::vector<double>> contents;
    const onnx::NodeProto* producer = nullptr;
    std::string lostAt;        // the operator at which the shape became unknown; empty for an input
    bool isActivation = false; // its elements depend on those of the model's inputs
};

class OnnxValues {
public:
    OnnxValue& operator[](const std::string& name) { return m_values[name]; }

    // An unknown value where the node has no such input.
    const OnnxValue& input(const onnx::NodeProto& node, int index) const;

private:
    std::unordered_map<std::string, OnnxValue> m_values;
};

constexpr std::int64_t mostOnnxContents = 64;

// Empty if any extent is negative, or if there are too many elements for any real tensor.
std::optional<std::int64_t> onnxElementCount(const OnnxDims& dims);

OnnxValue valueOfTensor(const onnx::TensorProto& tensor);

const onnx::AttributeProto* findAttribute(const onnx::NodeProto& node, const std::string& name);
std::int64_t integerAttribute(const onnx::NodeProto& node, const std::string& name,
                              std::int64_t fallback);
OnnxDims integersAttribute(const onnx::NodeProto& node, const std::string& name);

// The contents of the node's output, where it is arithmetic on shapes and its inputs are known.
std::optional<std::vector<double>> foldContents(const onnx::NodeProto& node,
                                                const OnnxValues& values, const OnnxValue& output);

// Fills in the node's outputs as far as their shapes can be inferred.
void inferOutputs(const onnx::NodeProto& node, std::int64_t opset, OnnxValues& values);

} // namespace rafter
