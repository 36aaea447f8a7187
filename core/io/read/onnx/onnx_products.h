#pragma once

#include "core/io/read/onnx/onnx_values.h"
#include "core/workload/workload.h"

namespace rafter {

struct OnnxProduct {
    Workload workload;
    std::string weightsName; // the tensor that its weights come from
    double weightCount = 0;  // 0 for a product of two activations, as in attention
};

bool isOnnxProduct(const std::string& opType);

// Returns nothing if an operand's shape is not known. Throws InputError if the node cannot be
// right.
std::optional<OnnxProduct> productOfNode(const onnx::NodeProto& node, const OnnxValues& values,
                                         Names& notes);

} // namespace rafter
