#pragma once

#include "app/gui/workbench.h"

class QMenu;

namespace rafter::gui {

// What the session is shown on and judged against. Returns the picker for the toolbar.
QWidget* fillDeviceMenu(QMenu* menu, const Workbench& bench);

void loadDeviceFile(const Workbench& bench, const std::filesystem::path& path);

} // namespace rafter::gui
