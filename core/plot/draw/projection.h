#pragma once

#include "core/plot/scene.h"

#include <QLineF>
#include <QPolygonF>
#include <QRectF>

#include <cmath>

namespace rafter {

// Between data coordinates and the pixels of one panel.
class Projection {
public:
    Projection() = default;
    Projection(const Scene& scene, const Viewport& viewport, const QRectF& area);

    const QRectF& area() const { return m_area; }
    QPointF pixel(Xy at) const { return {m_x.pixel(at.x), m_y.pixel(at.y)}; }
    Xy data(QPointF pixel) const { return {m_x.data(pixel.x()), m_y.data(pixel.y())}; }

    // The viewport in which this rectangle of pixels would fill the area.
    Viewport viewportOf(const QRectF& pixels) const;

private:
    struct Mapping {
        bool logarithmic = false;
        double offset = 0;
        double gain = 1;

        double pixel(double value) const {
            return offset + gain * (logarithmic ? std::log(value) : value);
        }
        double data(double at) const {
            const double value = (at - offset) / gain;
            return logarithmic ? std::exp(value) : value;
        }
    };
    static Mapping mapping(const Axis& axis, double low, double high, double from, double to);

    QRectF m_area;
    Mapping m_x;
    Mapping m_y;
};

// Qt's SVG writer ignores clip regions, so shapes are cut to size before they are drawn.
std::optional<QLineF> clippedLine(const QLineF& line, const QRectF& area);
std::vector<QPolygonF> clippedPolyline(const QPolygonF& points, const QRectF& area);
QPolygonF clippedPolygon(QPolygonF outline, const QRectF& area);

} // namespace rafter
