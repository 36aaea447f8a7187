#pragma once

#include "app/gui/workbench.h"

namespace rafter::gui {

// The device with every compute and every memory roof scaled. It answers to no driver's name, and
// its roofs are no longer measured ones.
Device whatIfDevice(const Device& base, double computeFactor, double bandwidthFactor);

// Shows the devices beside those that are shown already. `remember` keeps them for other sessions.
void showMoreDevices(const Workbench& bench, const std::vector<Device>& devices, bool remember);

void openWhatIfDialog(const Workbench& bench);

} // namespace rafter::gui
