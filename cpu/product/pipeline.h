#pragma once

#include "cpu/host/host_case.h"
#include "cpu/product/inputs.h"

namespace rafter::cpu {

// Adds one pass to a case: its buffers, its steps from the change of layout to the last of the
// epilogue, and the checks of its casts and its output. Returns the output, in the workload's
// layout.
Buffer addProduct(HostCase& host, const Product& product, ProductInputs inputs);

} // namespace rafter::cpu
