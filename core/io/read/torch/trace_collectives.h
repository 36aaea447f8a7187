#pragma once

#include "core/io/read/torch/trace_arguments.h"

// From torch.distributed's collectives to workloads.
namespace rafter {

// c10d::allreduce_ calls record_param_comms, which calls nccl:all_reduce. The second records most.
bool isCollectiveOperator(const OperatorCall& call);
bool isCommunicationKernel(std::string_view name);

// Throws InputError unless it is an all-reduce whose size and group are known.
Workload allReduceOfCall(const OperatorCall& call, const SuppliedShapes& supplied);

} // namespace rafter
