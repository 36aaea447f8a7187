#pragma once

#include "app/gui/workbench.h"

namespace rafter::gui {

class PlotView;

// Adds a field for the words of the session's serving question. Enter applies them, as an edit that
// can be undone.
void addServingQuestionEdit(const Workbench& bench, PlotView& view);

} // namespace rafter::gui
