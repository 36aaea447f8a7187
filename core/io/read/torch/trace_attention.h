#pragma once

#include "core/io/read/torch/trace_arguments.h"

// From fused attention operators to workloads.
namespace rafter {

// True also for attention operators that get no row, so that a note can name them.
bool isAttentionOperator(std::string_view name);

// Whether `inner` is only the way that the attention operator `outer` runs.
bool implementsAttention(const OperatorCall& inner, const OperatorCall& outer);

// `outer` is the operator that it superseded, or null. Throws InputError unless the trace shows
// how many keys each query saw.
Workload attentionOfCall(const OperatorCall& call, const OperatorCall* outer,
                         const SuppliedShapes& supplied);

} // namespace rafter
