#pragma once

#include "core/plot/export.h"

namespace rafter::gui {

// As a PNG and an SVG, for the receiving program to choose from.
void copyFigureToClipboard(const SharedScene& scene, const ExportOptions& options);

} // namespace rafter::gui
