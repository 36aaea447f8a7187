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

// Older releases of the library have no names for these values of TensorProto::DataType.
constexpr int onnxFloat8E4m3 = 17; // the three other 8-bit floats follow it
constexpr int onnxUint4 = 21;
constexpr int onnxInt4 = 22;
constexpr int onnxFloat4E2m1 = 23;

enum class OnnxElement { Int8, Int4, Fp8, Fp4, Other };
OnnxElement onnxElementOf(int type);

// Where a tensor's elements come from, before any node that only moves, casts or rescales them.
struct OnnxOrigin {
    bool isActivation = false; // its elements depend on those of the model's inputs
    std::string tensor;
    std::int64_t elementCount = 0; // of that tensor

    int quantizedType = 0;      // the type from which they were dequantized, or 0
    std::int64_t blockSize = 0; // the elements that share a scale, if those are a block
    bool hasSeveralScales = false;
    bool isScaledAtRunTime = false;
};

struct OnnxValue {
    int type = 0;                 // TensorProto::DataType
    std::optional<OnnxDims> dims; // known in full, or not at all
    // Contents are kept only for a small constant, such as the shape that a Reshape takes.
    std::optional<std::vector<double>> contents;
    std::string lostAt; // the operator at which the shape became unknown; empty for an input
    OnnxOrigin origin;
};

class OnnxValues {
public:
    OnnxValue& operator[](const std::string& name) { return m_values[name]; }

    // Returns an unknown value where the node has no such input.
    const OnnxValue& input(const onnx::NodeProto& node, int index) const;

private:
    std::unordered_map<std::string, OnnxValue> m_values;
};

constexpr std::int64_t mostOnnxContents = 64;

// Returns nothing if any extent is negative, or if there are too many elements for any real tensor.
std::optional<std::int64_t> onnxElementCount(const OnnxDims& dims);

OnnxValue valueOfTensor(const onnx::TensorProto& tensor);

const onnx::AttributeProto* findAttribute(const onnx::NodeProto& node, const std::string& name);
std::int64_t integerAttribute(const onnx::NodeProto& node, const std::string& name,
                              std::int64_t fallback);
OnnxDims integersAttribute(const onnx::NodeProto& node, const std::string& name);

// Returns the contents of the node's output, where it is arithmetic on shapes and its inputs are
// known.
std::optional<std::vector<double>> foldContents(const onnx::NodeProto& node,
                                                const OnnxValues& values, const OnnxValue& output);

// Fills in the node's outputs as far as their shapes can be inferred.
void inferOutputs(const onnx::NodeProto& node, std::int64_t opset, OnnxValues& values);

// These cover TensorRT's operators as well as the standard ones.
bool isOnnxQuantizer(const std::string& opType);
bool isOnnxDequantizer(const std::string& opType);

OnnxOrigin originOfNew(const std::string& name, const OnnxValue& value, bool isActivation);

// Fills in the origins of the node's outputs, whose shapes must have been inferred.
void traceOrigins(const onnx::NodeProto& node, OnnxValues& values);

} // namespace rafter
