#include "core/plot/draw/overlay.h"

#include "core/plot/draw/surround.h"

#include <QFontMetricsF>

#include <algorithm>

namespace rafter {
namespace {

constexpr int mostRings = 200;
constexpr int mostEmphasizedLinks = 8;

void paintPlate(QPainter& painter, const PlotStyle& style, const QRectF& plate) {
    painter.setPen(QPen(style.axis, 0.8));
    painter.setBrush(style.card);
    painter.drawRoundedRect(plate, 4, 4);
}

void emphasizeLink(QPainter& painter, const PlotStyle& style, const Link& link, const QLineF& line,
                   const QRectF& area) {
    const auto shown = link.kind == LinkKind::Plain
                           ? std::nullopt
                           : paintArrow(painter, line, style.pen(Ink::Text, 1.5), 9, area);
    if (!shown || link.tag.empty())
        return;
    const QString text = displayText(link.tag);
    const QFontMetricsF metrics(style.smallFont);
    QRectF plate(0, 0, metrics.horizontalAdvance(text) + 10, metrics.height() + 4);
    plate.moveBottomRight(shown->center() - QPointF(5, 3));
    paintPlate(painter, style, plate);
    painter.setFont(style.smallFont);
    painter.setPen(style.colour(Ink::Text));
    painter.drawText(plate, Qt::AlignCenter, text);
}

} // namespace

void paintEmphasis(QPainter& painter, const PlotStyle& style, const Panel& panel,
                   const Projection& projection, const std::vector<VisibleMarker>& visible,
                   const std::function<bool(std::size_t)>& isEmphasized) {
    int links = 0;
    for (const Link& link : panel.links) {
        const Marker& from = panel.markers[link.from];
        const Marker& to = panel.markers[link.to];
        if ((isEmphasized(from.row) || isEmphasized(to.row)) && ++links <= mostEmphasizedLinks)
            emphasizeLink(painter, style, link,
                          {projection.pixel(from.at), projection.pixel(to.at)}, projection.area());
    }
    painter.setPen(style.pen(Ink::Text, 2));
    painter.setBrush(Qt::NoBrush);
    for (const Bar& bar : panel.bars) {
        const QRectF block(projection.pixel(bar.low), projection.pixel(bar.high));
        if (bar.row && isEmphasized(*bar.row) && block.normalized().intersects(projection.area()))
            painter.drawRect(block.normalized() & projection.area());
    }
    int rings = 0;
    for (const VisibleMarker& shown : visible) {
        const Marker& marker = panel.markers[shown.index];
        if (!isEmphasized(marker.row))
            continue;
        MarkerStyle look = marker.style;
        look.dimmed = false;
        painter.setPen(style.pen(Ink::Text, 1.6));
        painter.setBrush(style.colour(look.ink, 0.15));
        const double ring = radiusOf(look, markerRadius) * 1.2 + 4.2;
        painter.drawEllipse(shown.pixel, ring, ring);
        paintMarker(painter, style, shown.pixel, look);
        if (++rings == mostRings)
            break;
    }
}

void paintCard(QPainter& painter, const PlotStyle& style, const std::vector<std::string>& lines,
               QPointF at, const QRectF& bounds) {
    constexpr double padding = 9;
    constexpr double offset = 18;
    const double mostWidth = std::min(400.0, bounds.width() - 4 * padding);
    const QFontMetricsF metrics(style.font);
    const double pitch = metrics.height() + 3;
    std::vector<std::pair<QString, const QFont*>> rows;
    double width = 0;
    for (const std::string& line : lines) {
        const QFont& font = rows.empty() ? style.boldFont : style.font;
        for (const QString& part : wrappedText(displayText(line), font, mostWidth, 3)) {
            rows.emplace_back(part, &font);
            width = std::max(width, QFontMetricsF(font).horizontalAdvance(part));
        }
    }
    QRectF card(
        at + QPointF(offset, offset),
        QSizeF(width + 2 * padding, pitch * static_cast<double>(rows.size()) + 2 * padding - 3));
    if (card.right() > bounds.right() - 4)
        card.moveLeft(std::max(4.0, at.x() - offset - card.width()));
    if (card.bottom() > bounds.bottom() - 4)
        card.moveTop(std::max(4.0, at.y() - offset - card.height()));
    paintPlate(painter, style, card);
    painter.setPen(style.colour(Ink::Text));
    QPointF baseline = card.topLeft() + QPointF(padding, padding + metrics.ascent());
    for (const auto& [text, font] : rows) {
        painter.setFont(*font);
        painter.drawText(baseline, text);
        baseline.ry() += pitch;
    }
}

void paintCrosshair(QPainter& painter, const PlotStyle& style, QPointF at, const QRectF& area) {
    painter.setPen(style.pen(Ink::Text, 0.8, Dash::Solid, 0.5));
    if (const auto line = clippedLine({at.x(), area.top(), at.x(), area.bottom()}, area))
        painter.drawLine(*line);
    if (!area.contains(at))
        return;
    painter.setPen(style.pen(Ink::Text, 1.4));
    painter.setBrush(Qt::NoBrush);
    painter.drawEllipse(at, 4, 4);
}

void paintZoomBox(QPainter& painter, const PlotStyle& style, const QRectF& box) {
    painter.setPen(style.pen(Ink::Blue, 1));
    painter.setBrush(style.colour(Ink::Blue, 0.1));
    painter.drawRect(box);
}

} // namespace rafter
