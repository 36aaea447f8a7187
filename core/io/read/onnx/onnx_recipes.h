#pragma once

#include "core/io/read/onnx/onnx_values.h"
#include "core/workload/workload.h"

namespace rafter {

// Tells whether the node's weights are packed, with their shape in its attributes K and N.
bool hasPackedWeights(const onnx::NodeProto& node);

// Sets the recipe, and how the product quantizes, from its node and its operands. Where no recipe
// matches them exactly, a note says which one stands in.
void setOnnxRecipe(Workload& workload, const onnx::NodeProto& node, const OnnxValue& input,
                   const OnnxValue& weight, Names& notes);

} // namespace rafter
