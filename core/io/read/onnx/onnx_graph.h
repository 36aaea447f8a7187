#pragma once

#include "core/io/read/onnx/onnx_dimensions.h"
#include "core/io/read/onnx/onnx_products.h"
#include "core/io/read/shapes.h"

namespace onnx {
class ModelProto;
} // namespace onnx

namespace rafter {

// Old exports list their weights among the inputs, which this leaves out.
std::vector<const onnx::ValueInfoProto*> realInputsOf(const onnx::ModelProto& model);

// Tells whether the input is one boolean, which can choose the branch of an If.
bool isOnnxSwitch(const onnx::ValueInfoProto& input);

// Follows the shapes through the graph and returns its products, in the order of their nodes.
// `switches` holds the values of the inputs that are booleans. The notes say what was skipped.
std::vector<OnnxProduct> productsOfGraph(const onnx::ModelProto& model, const OnnxBinding& binding,
                                         const std::map<std::string, bool>& switches,
                                         const Progress& progress, Names& notes);

} // namespace rafter
