#pragma once

#include "app/gui/pages/view_tabs.h"

namespace rafter::gui {

void fillExportMenu(QMenu* menu, const Workbench& bench, ViewTabs& views);

} // namespace rafter::gui
