#pragma once

#include "app/gui/workbench.h"

// The inspector's rich text. A link's address is the name of the action that it triggers.
namespace rafter::gui {

QString rowHtml(const Row& row);

// With nothing selected: what the session holds, and what to do next.
QString overviewHtml(const Workbench& bench);

} // namespace rafter::gui
