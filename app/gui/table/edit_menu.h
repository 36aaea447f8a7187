#pragma once

#include "app/gui/workbench.h"

class QMenu;

namespace rafter::gui {

// Undo, the clipboard, and what can be done to the selected rows.
void fillEditMenu(QMenu* menu, const Workbench& bench, const std::function<void()>& paste);

} // namespace rafter::gui
