#pragma once

#include "app/gui/workbench.h"

class QMenu;

namespace rafter::gui {

// Fills the menu that chooses the session's devices and its baseline. Returns the picker for the
// toolbar.
QWidget* fillDeviceMenu(QMenu* menu, const Workbench& bench);

void loadDeviceFile(const Workbench& bench, const std::filesystem::path& path);

// Shows the devices beside those that are shown already. `remember` keeps them for other sessions.
void showMoreDevices(const Workbench& bench, const std::vector<Device>& devices, bool remember);

} // namespace rafter::gui
