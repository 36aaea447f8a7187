#pragma once

#include "core/io/read/torch/trace_arguments.h"

// Turns PyTorch's convolution operators into workloads.
namespace rafter {

bool isConvolutionOperator(std::string_view name);

// supersedes() for an `outer` that is a convolution.
bool supersedesConvolution(const OperatorCall& inner, const OperatorCall& outer);

// stride, pad or dilation. Such a word fills in a value that the trace lacks, and overrides none.
bool isGeometryWord(std::string_view key);

CallWorkload convolutionOfCall(const OperatorCall& call, const OperatorCall* outer,
                               const SuppliedShapes& supplied);

} // namespace rafter
