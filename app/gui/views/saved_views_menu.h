#pragma once

#include "app/gui/pages/view_tabs.h"

namespace rafter::gui {

// Saves the current plot under a name, with its filter and zoom, and lists those that are saved.
void fillSavedViewsMenu(QMenu* menu, const Workbench& bench, ViewTabs& views);

} // namespace rafter::gui
