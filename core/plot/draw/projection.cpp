#include "core/plot/draw/projection.h"

#include <algorithm>
#include <array>

namespace rafter {
namespace {

// How far inside each of the four edges a point lies.
std::array<double, 4> depthsInside(QPointF point, const QRectF& area) {
    return {point.x() - area.left(), area.right() - point.x(), point.y() - area.top(),
            area.bottom() - point.y()};
}

} // namespace

Projection::Projection(const Scene& scene, const Viewport& viewport, const QRectF& area)
    : m_area(area), m_x(mapping(scene.x, viewport.xLow, viewport.xHigh, area.left(), area.right())),
      m_y(mapping(scene.y, viewport.yLow, viewport.yHigh, area.bottom(), area.top())) {}

Projection::Mapping Projection::mapping(const Axis& axis, double low, double high, double from,
                                        double to) {
    const Mapping unit{axis.isLogarithmic()};
    const double gain = (to - from) / (unit.pixel(high) - unit.pixel(low));
    return {unit.logarithmic, from - gain * unit.pixel(low), gain};
}

Viewport Projection::viewportOf(const QRectF& pixels) const {
    const Xy low = data(pixels.bottomLeft());
    const Xy high = data(pixels.topRight());
    return {low.x, high.x, low.y, high.y};
}

std::optional<QLineF> clippedLine(const QLineF& line, const QRectF& area) {
    if (!std::isfinite(line.dx() + line.dy()))
        return std::nullopt;
    const std::array<double, 4> from = depthsInside(line.p1(), area);
    const std::array<double, 4> to = depthsInside(line.p2(), area);
    double enter = 0;
    double leave = 1;
    for (std::size_t edge = 0; edge < from.size(); ++edge) {
        if (from[edge] < 0 && to[edge] < 0)
            return std::nullopt;
        if (from[edge] < 0)
            enter = std::max(enter, from[edge] / (from[edge] - to[edge]));
        else if (to[edge] < 0)
            leave = std::min(leave, from[edge] / (from[edge] - to[edge]));
    }
    if (enter > leave)
        return std::nullopt;
    return QLineF(line.pointAt(enter), leave == 1 ? line.p2() : line.pointAt(leave));
}

std::vector<QPolygonF> clippedPolyline(const QPolygonF& points, const QRectF& area) {
    std::vector<QPolygonF> pieces;
    for (qsizetype index = 1; index < points.size(); ++index) {
        const std::optional<QLineF> part = clippedLine({points[index - 1], points[index]}, area);
        if (!part)
            continue;
        if (pieces.empty() || pieces.back().last() != part->p1())
            pieces.emplace_back().append(part->p1());
        pieces.back().append(part->p2());
    }
    return pieces;
}

QPolygonF clippedPolygon(QPolygonF outline, const QRectF& area) {
    for (std::size_t edge = 0; edge < 4; ++edge) {
        QPolygonF kept;
        for (qsizetype index = 0; index < outline.size(); ++index) {
            const QLineF side(outline[index], outline[(index + 1) % outline.size()]);
            const double from = depthsInside(side.p1(), area)[edge];
            const double to = depthsInside(side.p2(), area)[edge];
            if (from >= 0)
                kept.append(side.p1());
            if ((from >= 0) != (to >= 0))
                kept.append(side.pointAt(from / (from - to)));
        }
        outline = kept;
    }
    return outline;
}

} // namespace rafter
