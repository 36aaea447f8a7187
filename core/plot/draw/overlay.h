#pragma once

#include "core/plot/draw/panel_painter.h"

// What the pointer and the selection add on screen. Exports have none of it.
namespace rafter {

// Rings the markers of the rows, and brings out their links.
void paintEmphasis(QPainter& painter, const PlotStyle& style, const Panel& panel,
                   const Projection& projection, const std::vector<VisibleMarker>& visible,
                   const std::function<bool(std::size_t row)>& isEmphasized);

// Beside `at`, within `bounds`. The first line is the heading.
void paintCard(QPainter& painter, const PlotStyle& style, const std::vector<std::string>& lines,
               QPointF at, const QRectF& bounds);

void paintCrosshair(QPainter& painter, const PlotStyle& style, QPointF at, const QRectF& area);
void paintZoomBox(QPainter& painter, const PlotStyle& style, const QRectF& box);

} // namespace rafter
