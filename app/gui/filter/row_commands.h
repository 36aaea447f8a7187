#pragma once

#include "app/gui/workbench.h"

class QMenu;

namespace rafter::gui {

// What can be done with the selected row beside editing it: view.onlyLayer, view.hideLayer,
// view.pinRun and view.assignDevice.
void addRowCommands(QMenu* menu, const Workbench& bench);

// The actions of a row's context menu, in the table and in plots. An empty name is a separator.
QStringList rowActionNames();

// Asks which device an imported run was timed on.
void askForRunsDevice(const Workbench& bench, std::int64_t runId);

// Pins that run as the baseline, or unpins it.
void togglePinnedRun(const Workbench& bench, std::int64_t runId);

} // namespace rafter::gui
