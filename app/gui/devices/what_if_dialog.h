#pragma once

#include "app/gui/workbench.h"

namespace rafter::gui {

void openWhatIfDialog(const Workbench& bench);

} // namespace rafter::gui
