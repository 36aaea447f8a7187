#pragma once

#include "app/gui/workbench.h"

namespace rafter::gui {

// What the row's diagnosis suggests, as things that a button can do.
std::vector<Offer> hintsFor(const Workbench& bench, const Row& row);

} // namespace rafter::gui
