#pragma once

#include "core/plot/draw/projection.h"
#include "core/plot/draw/style.h"

#include <QPainter>

namespace rafter {

constexpr double markerRadius = 4.4;

struct VisibleMarker {
    QPointF pixel;
    std::size_t index = 0; // into the panel's markers
};

// Those that lie wholly inside the area, in the panel's order.
std::vector<VisibleMarker> visibleMarkers(const Panel& panel, const Projection& projection);

inline double radiusOf(const MarkerStyle& marker, double usualRadius) {
    return usualRadius * marker.sizeEighths / 8;
}

// Markers shrink as they grow many.
double radiusForCount(std::size_t count);

// When there are thousands of markers, leaves out those that a later one would cover. A flagged
// marker is left out only for another flagged one.
std::vector<VisibleMarker>
uncoveredMarkers(const Panel& panel, const std::vector<VisibleMarker>& visible, const QRectF& area);

void paintMarker(QPainter& painter, const PlotStyle& style, QPointF centre,
                 const MarkerStyle& marker, double radius = markerRadius);

void paintWhisker(QPainter& painter, const PlotStyle& style, const QLineF& line,
                  const MarkerStyle& marker, double radius, const QRectF& area);

// Copies small ready-made pictures, which is ten times as fast as painting each shape.
void stampMarkers(QPainter& painter, const PlotStyle& style, const Panel& panel,
                  const std::vector<VisibleMarker>& markers, double radius);

// Draws an arrow between the edges of two markers. Returns the part drawn.
std::optional<QLineF> paintArrow(QPainter& painter, QLineF line, const QPen& pen, double gap,
                                 const QRectF& area);

} // namespace rafter
