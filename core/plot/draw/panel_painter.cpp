#include "core/plot/draw/panel_painter.h"

#include "core/plot/draw/label_painter.h"

#include <QFontMetricsF>

#include <algorithm>

namespace rafter {
namespace {

constexpr std::size_t mostPaintedShapes = 250;

class PanelPainter {
public:
    PanelPainter(QPainter& painter, const PlotStyle& style, const Panel& panel,
                 const Projection& projection)
        : m_painter(painter), m_style(style), m_panel(panel), m_projection(projection),
          m_area(projection.area()), m_placer(m_area), m_visible(visibleMarkers(panel, projection)),
          m_radius(radiusForCount(m_visible.size())) {}

    PaintedPanel paint(bool vector) {
        if (m_panel.heatMap)
            paintHeatMap(*m_panel.heatMap);
        m_painter.setRenderHint(QPainter::Antialiasing);
        paintAreas();
        paintBars();
        paintCurves();
        paintLinks();
        paintDots();
        paintWhiskers();
        paintMarkers(vector);
        PaintedPanel painted{std::move(m_visible)};
        paintLabels({m_painter, m_style, m_panel, m_projection, m_placer, m_column, m_radius},
                    painted);
        return painted;
    }

private:
    using Obstacle = LabelPlacer::Obstacle;

    QPolygonF pixels(const std::vector<Xy>& points) const {
        QPolygonF result;
        result.reserve(static_cast<qsizetype>(points.size()));
        for (const Xy point : points)
            result.append(m_projection.pixel(point));
        return result;
    }

    bool isWellInside(QPointF at) const { return m_area.adjusted(5, 5, -5, -5).contains(at); }

    QRectF block(Xy low, Xy high) const {
        return QRectF(m_projection.pixel(low), m_projection.pixel(high)).normalized();
    }

    // Equal neighbours in a row make one rectangle, which keeps vector files small. Each overlaps
    // the next, or viewers would show seams between them.
    void paintHeatMap(const HeatMap& map) {
        m_painter.setRenderHint(QPainter::Antialiasing, false);
        m_painter.setPen(Qt::NoPen);
        const std::size_t columns = map.xEdges.size() - 1;
        for (std::size_t first = 0, end = 0; first < map.levels.size(); first = end) {
            const std::size_t row = first / columns;
            while (end < (row + 1) * columns && map.levels[end] == map.levels[first])
                ++end;
            const int level = map.levels[first];
            const QRectF run = block({map.xEdges[first % columns], map.yEdges[row]},
                                     {map.xEdges[end - row * columns], map.yEdges[row + 1]});
            const bool rises = map.yEdges.front() < map.yEdges.back();
            const QRectF shown = run.adjusted(0, rises ? -1 : 0, 1, rises ? 0 : 1) & m_area;
            if (shown.isEmpty())
                continue;
            m_painter.setBrush(level == HeatMap::noLevel ? m_style.background
                                                         : m_style.heatColour(level));
            m_painter.drawRect(shown);
        }
    }

    void paintAreas() {
        m_painter.setPen(Qt::NoPen);
        for (const Area& area : m_panel.areas) {
            const QPolygonF outline = clippedPolygon(pixels(area.outline), m_area);
            m_painter.setBrush(m_style.colour(area.ink, area.opacity));
            if (!outline.isEmpty())
                m_painter.drawPolygon(outline);
        }
        for (const Strip& strip : m_panel.strips) {
            const double top = m_area.bottom() - 10 - 7 * strip.lane;
            const QRectF lane(QPointF(m_projection.pixel({strip.first, 1}).x() - 1, top),
                              QPointF(m_projection.pixel({strip.last, 1}).x() + 1, top + 5));
            m_painter.setBrush(m_style.colour(strip.ink, strip.pale ? 0.35 : 1));
            if (lane.intersects(m_area)) {
                m_painter.drawRect(lane & m_area);
                m_placer.addBlock(lane & m_area, Obstacle::Marker);
            }
        }
    }

    void paintBars() {
        for (const Bar& bar : m_panel.bars) {
            const QRectF shown = block(bar.low, bar.high) & m_area;
            if (shown.isEmpty())
                continue;
            // A gap parts neighbours of one colour, where they are wide enough to spare it.
            const double inset = shown.width() > 6 ? 1.1 : std::min(0.6, shown.width() / 2);
            const double opacity = bar.dimmed ? 0.3 : 1;
            const double rise = shown.height() > 6 ? 1.1 : 0;
            m_painter.setPen(m_style.pen(bar.ink, 1.2, Dash::Solid, opacity));
            m_painter.setBrush(m_style.colour(bar.ink, opacity * (bar.hollow ? 0.22 : 1)));
            m_painter.drawRect(shown.adjusted(inset, rise, -inset, -rise));
            const bool isPale = bar.hollow || bar.dimmed;
            const bool onDark = qGray(m_style.colour(bar.ink).rgb()) < 140;
            m_painter.setFont(m_style.smallFont);
            m_painter.setPen(isPale ? m_style.colour(bar.dimmed ? Ink::Muted : Ink::Text)
                                    : QColor(onDark ? Qt::white : Qt::black));
            if (!bar.label.empty() && m_metrics.ascent() + 2 <= shown.height())
                m_painter.drawText(shown, Qt::AlignCenter | Qt::TextDontClip,
                                   barText(bar, shown.width() - 8));
        }
    }

    QString barText(const Bar& bar, double width) const {
        constexpr int fewestLetters = 6;
        const QString label = displayText(bar.label);
        const QString figure = bar.figure.empty() ? QString() : ' ' + displayText(bar.figure);
        for (const QString& after : {figure, QString()}) {
            const QString fitted = m_metrics.elidedText(label, Qt::ElideMiddle,
                                                        width - m_metrics.horizontalAdvance(after));
            if (fitted == label || fitted.size() > (after.isEmpty() ? 1 : 3) * fewestLetters)
                return fitted + after;
        }
        return {};
    }

    void paintCurves() {
        m_painter.setBrush(Qt::NoBrush);
        for (const Curve& curve : m_panel.curves) {
            m_painter.setPen(m_style.pen(curve.ink, curve.width, curve.dash, curve.opacity));
            const bool faint = curve.label.empty() && curve.opacity < 0.6;
            QRectF bounds = m_area;
            if (m_column.holds(curve))
                bounds.setRight(m_column.linesEndX);
            for (const QPolygonF& piece : clippedPolyline(pixels(curve.points), bounds)) {
                m_painter.drawPolyline(piece);
                for (qsizetype index = 1; index < piece.size(); ++index)
                    m_placer.addLine({piece[index - 1], piece[index]},
                                     faint ? Obstacle::FaintLine : Obstacle::Line);
            }
        }
    }

    // The more links are in view, the fainter they get. Too many, and only hovering shows them.
    void paintLinks() {
        std::vector<std::pair<const Link*, QLineF>> shown;
        for (const Link& link : m_panel.links) {
            const QLineF line(m_projection.pixel(m_panel.markers[link.from].at),
                              m_projection.pixel(m_panel.markers[link.to].at));
            if (!link.repeat && !m_panel.markers[link.to].style.dimmed &&
                (m_area.contains(line.p1()) || m_area.contains(line.p2())))
                shown.emplace_back(&link, line);
        }
        if (shown.size() > mostLinksInView)
            return;
        const double opacity = shown.size() <= 10 ? 0.75 : shown.size() <= 40 ? 0.42 : 0.28;
        for (const auto& [link, line] : shown) {
            std::optional<QLineF> drawn = clippedLine(line, m_area);
            if (link->kind == LinkKind::Arrow) {
                drawn =
                    paintArrow(m_painter, line, m_style.pen(Ink::Slate, 0.9, Dash::Solid, opacity),
                               radiusOf(m_panel.markers[link->to].style, m_radius) + 2, m_area);
            } else if (drawn) {
                const bool dotted = link->kind == LinkKind::Dotted;
                m_painter.setPen(
                    dotted ? m_style.pen(m_panel.markers[link->to].style.ink, 1.2, Dash::Dotted)
                           : m_style.pen(Ink::Slate, 0.9, Dash::Solid, opacity));
                m_painter.drawLine(*drawn);
            }
            if (drawn)
                m_placer.addLine(*drawn, Obstacle::FaintLine);
        }
    }

    void paintDots() {
        constexpr double radius = 2.6;
        for (const Annotation& annotation : m_panel.annotations) {
            const QPointF at = m_projection.pixel(annotation.at);
            if (annotation.anchor != Anchor::Dot || !isWellInside(at))
                continue;
            m_painter.setPen(Qt::NoPen);
            m_painter.setBrush(m_style.colour(Ink::Text));
            m_painter.drawEllipse(at, radius, radius);
        }
    }

    void paintWhiskers() {
        const auto paint = [&](const auto& point) {
            if (point.whisker)
                paintWhisker(m_painter, m_style,
                             {m_projection.pixel(point.whisker->low),
                              m_projection.pixel(point.whisker->high)},
                             point.style, radiusOf(point.style, m_radius), m_area);
        };
        std::ranges::for_each(m_panel.totals, paint);
        if (m_visible.size() > mostLabelledMarkers)
            return;
        for (const VisibleMarker& marker : m_visible)
            paint(m_panel.markers[marker.index]);
    }

    void keepLabelsOff(QPointF centre, double reach, Obstacle obstacle) {
        m_placer.addBlock({centre - QPointF(reach, reach), QSizeF(2 * reach, 2 * reach)}, obstacle);
    }

    void paintMarkers(bool vector) {
        const std::vector<VisibleMarker> shown = uncoveredMarkers(m_panel, m_visible, m_area);
        for (const Total& total : m_panel.totals) {
            if (const QPointF at = m_projection.pixel(total.at); isWellInside(at)) {
                paintMarker(m_painter, m_style, at, total.style);
                keepLabelsOff(at, markerRadius, Obstacle::Marker);
            }
        }
        const bool stamped = !vector && shown.size() > mostPaintedShapes;
        if (stamped)
            stampMarkers(m_painter, m_style, m_panel, shown, m_radius);
        for (const VisibleMarker& marker : shown) {
            const MarkerStyle& look = m_panel.markers[marker.index].style;
            if (!stamped)
                paintMarker(m_painter, m_style, marker.pixel, look, m_radius);
            keepLabelsOff(marker.pixel, radiusOf(look, m_radius) + (look.flagged ? 3 : 0),
                          look.dimmed ? Obstacle::FaintLine : Obstacle::Marker);
        }
    }

    QPainter& m_painter;
    const PlotStyle& m_style;
    const Panel& m_panel;
    const Projection& m_projection;
    QRectF m_area;
    LabelPlacer m_placer;
    std::vector<VisibleMarker> m_visible;
    double m_radius;
    QFontMetricsF m_metrics{m_style.smallFont};
    LabelColumn m_column = labelColumnOf(m_panel, m_projection, m_metrics);
};

} // namespace

PaintedPanel paintPanel(QPainter& painter, const PlotStyle& style, const Panel& panel,
                        const Projection& projection, bool vector) {
    return PanelPainter(painter, style, panel, projection).paint(vector);
}

} // namespace rafter
