#pragma once

#include "core/plot/draw/label_column.h"
#include "core/plot/draw/label_placer.h"
#include "core/plot/draw/panel_painter.h"

namespace rafter {

constexpr std::size_t mostLabelledMarkers = 1500;

// A panel whose lines and markers are painted, and known to the placer.
struct LabelCanvas {
    QPainter& painter;
    const PlotStyle& style;
    const Panel& panel;
    const Projection& projection;
    LabelPlacer& placer;
    const LabelColumn& column;
    double markerRadius = 0;
};

// Paints pinned labels first, then those of curves, annotations and markers. Records their places
// in `painted`.
void paintLabels(const LabelCanvas& canvas, PaintedPanel& painted);

} // namespace rafter
