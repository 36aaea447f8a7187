#pragma once

#include "core/device/device.h"

namespace rafter {

// Resolved cases for `calibrate --on`: more than any time budget allows, in an order in which every
// beginning is spread evenly over sizes, operations and the device's recipes. The device needs
// roofs.
std::vector<Workload> calibrationCases(const Device& device);

} // namespace rafter
