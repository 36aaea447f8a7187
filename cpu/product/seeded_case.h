#pragma once

#include "cpu/host/host_case.h"

namespace rafter::cpu {

// Adds every pass of a GEMM or convolution, on seeded data. Throws Unsupported, with the reason.
void addSeededProducts(HostCase& host, const Workload& workload, const Device& device,
                       std::optional<std::size_t> candidate = std::nullopt);

} // namespace rafter::cpu
