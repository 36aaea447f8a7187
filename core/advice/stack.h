#pragma once

#include "core/base/names.h"
#include "core/device/device.h"
#include "core/network/shape_list.h"

// A stack is a library that quantizes models. These functions say what each can apply, so that
// advice for it can be followed.
namespace rafter {

enum class Stack { Torchao, LlmCompressor };
template <>
inline const Names enumNames<Stack> = {"torchao", "llm-compressor"};

// Why the stack cannot quantize such a layer at all, as a sentence. Empty if it can. `place` may be
// null.
std::string whyStackSkips(Stack stack, const Workload& layer, const ModelLayer* place);
// Why the stack cannot apply this resolved workload's recipe, as a sentence. Empty if it can.
std::string whyStackLacks(Stack stack, const Workload& workload, const Device& device);

// Whether a model quantized with the stack would run this provider's kernel.
bool runsInStack(Stack stack, const std::string& provider, const Workload& workload);

// The layer's modules as both stacks name them: exactly, or by "re:" and a regular expression.
// Empty if the source does not tell.
Names moduleTargetsOf(const Workload& layer, const ModelLayer* place);

} // namespace rafter
