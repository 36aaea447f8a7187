#pragma once

#include "core/plot/export.h"

namespace rafter::gui {

// Copies the figure as both a PNG and an SVG, for the receiving program to choose from.
void copyFigureToClipboard(const SharedScene& scene, const ExportOptions& options);

} // namespace rafter::gui
