#pragma once

#include "core/plot/draw/markers.h"

namespace rafter {

// Where things ended up, for the pointer to find them.
struct PaintedPanel {
    struct Label {
        QRectF bounds;
        std::size_t index = 0; // of its marker, or of its curve
    };
    std::vector<VisibleMarker> markers;
    std::vector<QPolygonF> labels; // of every kind
    std::vector<Label> markerLabels;
    std::vector<Label> curveLabels; // those that lie on their curves
};

// Paints everything inside a panel's axes. With `vector`, it uses no bitmaps.
PaintedPanel paintPanel(QPainter& painter, const PlotStyle& style, const Panel& panel,
                        const Projection& projection, bool vector);

} // namespace rafter
