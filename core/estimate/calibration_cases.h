#pragma once

#include "core/device/device.h"

namespace rafter {

// Resolved cases for `calibrate --on`, more than any time budget allows. Wherever the list is cut
// off, the cases so far are spread evenly over sizes, operations and the device's recipes. The
// device needs roofs.
std::vector<Workload> calibrationCases(const Device& device);

} // namespace rafter
