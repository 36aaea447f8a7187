#pragma once

#include "core/plot/draw/markers.h"

namespace rafter {

// Where things ended up, for the pointer to find them.
struct PaintedPanel {
    std::vector<VisibleMarker> markers;
    std::vector<QPolygonF> labels;
};

// Everything inside a panel's axes. `vector` output holds no bitmaps.
PaintedPanel paintPanel(QPainter& painter, const PlotStyle& style, const Panel& panel,
                        const Projection& projection, bool vector);

} // namespace rafter
