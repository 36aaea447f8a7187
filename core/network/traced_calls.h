#pragma once

#include "core/protocol/result.h"

// What the rows of a PyTorch trace still tell once they are results, in a session too.
namespace rafter {

// A traced row counts calls, which may share their weights or have none.
bool isTracedCall(const Workload& workload);
bool isTracedBatchProduct(const Workload& workload);

// One call computes both gradients, and nothing says which kernel is for which. So they stay one
// `kernel` row with the work of both.
Result withBothGradients(Result ofConvolution);

// These return the dgrad and the wgrad of a convolution or of such a row, and nothing for any other
// result.
std::vector<Workload> gradientsOf(const Workload& convolution);
std::vector<Workload> gradientsBehind(const Result& result);

} // namespace rafter
