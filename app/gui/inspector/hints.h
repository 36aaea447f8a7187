#pragma once

#include "app/gui/workbench.h"

namespace rafter::gui {

// The suggestions of the row's diagnosis, as actions for buttons.
std::vector<Offer> hintsFor(const Workbench& bench, const Row& row);

} // namespace rafter::gui
