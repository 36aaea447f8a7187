#pragma once

#include "core/device/device.h"

namespace rafter::cpu {

// Measures a roof for each precision, each cache level and DRAM, on all the machine's threads.
// Every roof is the best of several sweeps of short samples, spread over `seconds`. Throws
// DeviceBusy if too few samples are undisturbed.
std::vector<Roof> measureHostRoofs(const std::vector<Precision>& precisions, double seconds = 2.4);

} // namespace rafter::cpu
