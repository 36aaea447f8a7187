#pragma once

#include "app/gui/workbench.h"

// Maintenance on the first chosen target: calibration and the self-test.
namespace rafter::gui {

void startCalibration(const Workbench& bench);
void startSelfTest(const Workbench& bench);

// Calls `race` with the providers that were ticked. An empty one is the native worker's choice.
void askForProviders(QWidget* parent, const std::function<void(const Names& providers)>& race);

} // namespace rafter::gui
