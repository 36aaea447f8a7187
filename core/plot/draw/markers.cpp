#include "core/plot/draw/markers.h"

#include <QImage>
#include <QTransform>
#include <QtMath>

#include <algorithm>
#include <array>
#include <map>

namespace rafter {
namespace {

constexpr std::size_t thinningThreshold = 4000;
constexpr double flagRingGap = 3.4;
constexpr double tailLength = 5;

// Corners at alternating distances from the centre, starting from the top.
QPolygonF starOutline(int corners, double outer, double inner, double degrees = 0) {
    QPolygonF outline;
    for (int corner = 0; corner < corners; ++corner) {
        const double angle = 90 + degrees + 360.0 * corner / corners;
        outline.append(QLineF::fromPolar(corner % 2 == 0 ? outer : inner, angle).p2());
    }
    return outline;
}

QPolygonF crossOutline(double degrees) {
    QPolygonF outline;
    for (int arm = 0; arm < 4; ++arm) {
        const QPolygonF corners({{-0.42, -1.2}, {0.42, -1.2}, {0.42, -0.42}});
        outline += QTransform().rotate(degrees + 90 * arm).map(corners);
    }
    return outline;
}

// Each covers about as much as the unit circle, which has no entry.
const QPolygonF& shapeOutline(MarkerShape shape) {
    static const std::array<QPolygonF, shapeCount> outlines{
        QPolygonF(),
        starOutline(4, 1.26, 1.26, 45),
        starOutline(3, 1.38, 1.38),
        starOutline(4, 1.3, 1.3),
        starOutline(3, 1.38, 1.38, 180),
        crossOutline(0),
        starOutline(10, 1.45, 0.7),
        crossOutline(45),
        starOutline(5, 1.15, 1.15),
        starOutline(3, 1.38, 1.38, -90),
    };
    return outlines.at(static_cast<std::size_t>(shape));
}

QImage markerSprite(const PlotStyle& style, const MarkerStyle& marker, double radius,
                    double scale) {
    const double own = radiusOf(marker, radius);
    const double reach = std::max(marker.flagged ? own + flagRingGap + 1 : 0,
                                  own * 1.45 + 0.8 + (marker.tail > 0 ? tailLength : 0));
    const int side = 2 * qCeil(reach * scale);
    QImage sprite(side, side, QImage::Format_ARGB32_Premultiplied);
    sprite.fill(Qt::transparent);
    QPainter painter(&sprite);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(side / 2.0, side / 2.0);
    painter.scale(scale, scale);
    paintMarker(painter, style, {}, marker, radius);
    return sprite;
}

} // namespace

std::vector<VisibleMarker> visibleMarkers(const Panel& panel, const Projection& projection) {
    const QRectF inner = projection.area().adjusted(5, 5, -5, -5);
    std::vector<VisibleMarker> visible;
    visible.reserve(panel.markers.size());
    for (std::size_t index = 0; index < panel.markers.size(); ++index) {
        const QPointF pixel = projection.pixel(panel.markers[index].at);
        if (pixel.x() >= inner.left() && pixel.x() <= inner.right() && pixel.y() >= inner.top() &&
            pixel.y() <= inner.bottom())
            visible.push_back({pixel, index});
    }
    return visible;
}

double radiusForCount(std::size_t count) {
    if (count > thinningThreshold)
        return 2.4;
    return count > 400 ? 3.0 : count > 60 ? 3.8 : markerRadius;
}

std::vector<VisibleMarker> uncoveredMarkers(const Panel& panel,
                                            const std::vector<VisibleMarker>& visible,
                                            const QRectF& area) {
    if (visible.size() <= thinningThreshold)
        return visible;
    constexpr double cell = 4; // less than a marker's width
    const auto columns = static_cast<std::size_t>(area.width() / cell) + 1;
    const auto rows = static_cast<std::size_t>(area.height() / cell) + 1;
    std::vector<std::uint8_t> taken(columns * rows);
    std::vector<VisibleMarker> kept;
    for (auto marker = visible.rbegin(); marker != visible.rend(); ++marker) {
        const QPointF offset = (marker->pixel - area.topLeft()) / cell;
        std::uint8_t& seen = taken[static_cast<std::size_t>(offset.y()) * columns +
                                   static_cast<std::size_t>(offset.x())];
        const std::uint8_t kind = panel.markers[marker->index].style.flagged ? 2 : 1;
        if ((seen & kind) == 0)
            kept.push_back(*marker);
        seen |= kind;
    }
    std::ranges::reverse(kept);
    return kept;
}

void paintMarker(QPainter& painter, const PlotStyle& style, QPointF centre,
                 const MarkerStyle& marker, double radius) {
    const double opacity = marker.dimmed ? 0.2 : marker.disturbed ? 0.35 : 1;
    const Ink ink = marker.dimmed ? Ink::Slate : marker.ink;
    radius = radiusOf(marker, radius);
    if (marker.tail > 0) {
        const QPointF along = QLineF::fromPolar(1, -45 + 100 * (1 - marker.tail)).p2();
        painter.setPen(style.pen(ink, 1.8, Dash::Solid, opacity));
        painter.drawLine(centre + along * radius * 0.8, centre + along * (radius + tailLength));
    }
    if (marker.flagged) {
        painter.setPen(style.pen(Ink::Warning, 1.2, Dash::Solid, opacity));
        painter.setBrush(Qt::NoBrush);
        painter.drawEllipse(centre, radius + flagRingGap, radius + flagRingGap);
    }
    if (marker.hollow) {
        const double width = radius > 3.2 ? 1.4 : 1.0;
        painter.setPen(style.pen(ink, width, Dash::Solid, opacity));
        // A point that lies on another must not hide it.
        painter.setBrush(style.colour(ink, 0.1 * opacity));
        radius -= width / 2;
    } else {
        // A rim in the background's colour keeps overlapping markers apart.
        painter.setPen(radius > 2.5 && !marker.dimmed ? QPen(style.background, 0.7)
                                                      : QPen(Qt::NoPen));
        painter.setBrush(style.colour(ink, opacity));
        radius += 0.3;
    }
    const QTransform place =
        QTransform::fromTranslate(centre.x(), centre.y()).scale(radius, radius);
    if (marker.shape == MarkerShape::Circle)
        painter.drawEllipse(centre, radius, radius);
    else
        painter.drawPolygon(place.map(shapeOutline(marker.shape)));
    if (marker.imported) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(style.background);
        painter.drawEllipse(centre, radius * 0.3, radius * 0.3);
    }
    if (marker.disturbed) {
        painter.setPen(style.pen(Ink::Text, 1.3, Dash::Solid, marker.dimmed ? opacity : 1));
        painter.drawLine(place.map(QLineF(-1.15, 1.15, 1.15, -1.15)));
    }
}

void paintWhisker(QPainter& painter, const PlotStyle& style, const QLineF& line,
                  const MarkerStyle& marker, double radius, const QRectF& area) {
    // A shorter one would lie under its marker.
    const std::optional<QLineF> shown =
        line.length() > 2 * radius && !marker.dimmed ? clippedLine(line, area) : std::nullopt;
    if (!shown)
        return;
    painter.setPen(style.pen(marker.ink, 1));
    painter.drawLine(*shown);
    const QPointF cap = QPointF(-line.dy(), line.dx()) / line.length() * radius * 0.7;
    for (const QPointF end : {line.p1(), line.p2()}) {
        if (area.contains(end))
            painter.drawLine(end - cap, end + cap);
    }
}

void stampMarkers(QPainter& painter, const PlotStyle& style, const Panel& panel,
                  const std::vector<VisibleMarker>& markers, double radius) {
    // In the device's own pixels Qt copies a picture, where it would otherwise resample it.
    const QTransform toDevice = painter.deviceTransform();
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.setWorldTransform(toDevice.inverted() * painter.worldTransform());
    std::map<MarkerStyle, QImage> sprites;
    for (const VisibleMarker& marker : markers) {
        const MarkerStyle& look = panel.markers[marker.index].style;
        QImage& sprite = sprites[look];
        if (sprite.isNull())
            sprite = markerSprite(style, look, radius, toDevice.m11());
        painter.drawImage(toDevice.map(marker.pixel).toPoint() -
                              QPoint(sprite.width(), sprite.height()) / 2,
                          sprite);
    }
    painter.restore();
}

std::optional<QLineF> paintArrow(QPainter& painter, QLineF line, const QPen& pen, double gap,
                                 const QRectF& area) {
    const double head = 4 + 2.2 * pen.widthF();
    const double length = line.length();
    if (!(length >= 2 * gap + head))
        return std::nullopt;
    const QPointF along = (line.p2() - line.p1()) / length;
    const QPointF tip = line.p2() - along * gap;
    const QPointF neck = tip - along * head;
    line = {line.p1() + along * gap, neck};
    const std::optional<QLineF> shaft = clippedLine(line, area);
    if (!shaft)
        return std::nullopt;
    painter.setPen(pen);
    painter.drawLine(*shaft);
    const QPointF wing = QPointF(-along.y(), along.x()) * head * 0.38;
    const QPolygonF arrowhead({tip, neck + wing, neck - wing});
    if (area.contains(arrowhead.boundingRect())) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(pen.color());
        painter.drawPolygon(arrowhead);
    }
    return shaft;
}

} // namespace rafter
