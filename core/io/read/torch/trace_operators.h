#pragma once

#include "core/io/read/torch/trace_arguments.h"

// Chooses the reader that turns a traced operator into a workload.
namespace rafter {

// Never Collective, which isCollectiveOperator() tells from the arguments too.
CallKind kindOfOperator(std::string_view name);

// Whether `inner`, called within `outer`, does the real work: after autocast has cast the inputs,
// or a tensor subclass has unwrapped them. Otherwise it is only the way that `outer` runs.
bool supersedes(const OperatorCall& inner, const OperatorCall& outer);

// `outer` is the operator that it superseded, or null. The result may be unresolved.
// Throws InputError, saying what the trace lacks and how to supply it.
CallWorkload workloadOfCall(const OperatorCall& call, const OperatorCall* outer,
                            const SuppliedShapes& supplied);

} // namespace rafter
