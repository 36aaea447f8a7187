#pragma once

#include "gpu/rules/pass_plan.h"

// The first half of a plan: its operands, its output and the work that their padding wastes.
namespace rafter::gpu {

// A backward pass reads the tensors as the forward pass keeps them. Quantized, both operands must
// run along the sum, so the weights are transposed beforehand and wgrad's casts transpose.
PassPlan layOutGemm(const Workload& workload, Pass pass);

// Channels are padded with zeros to a multiple of `channelMultiple`.
PassPlan layOutConvolution(const Workload& workload, Pass pass, ChannelOrder order,
                           std::int64_t channelMultiple);

} // namespace rafter::gpu
