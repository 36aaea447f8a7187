#pragma once

#include "core/io/read/onnx/onnx_values.h"
#include "core/workload/workload.h"

namespace rafter {

bool isOnnxProduct(const std::string& opType);

// Empty if an operand's shape is not known. Throws InputError if the node cannot be right.
std::optional<Workload> workloadOfNode(const onnx::NodeProto& node, const OnnxValues& values);

// Whether a product has no weights, as in attention.
bool multipliesActivations(const onnx::NodeProto& node, const OnnxValues& values);

} // namespace rafter
