#include "core/plot/draw/label_painter.h"

#include <QFontMetricsF>

#include <algorithm>
#include <array>

namespace rafter {
namespace {

constexpr double pixelsPerLabel = 30000;
constexpr int fewestLabels = 3;

class LabelPainter {
public:
    LabelPainter(const LabelCanvas& canvas, PaintedPanel& painted)
        : m_painter(canvas.painter), m_style(canvas.style), m_panel(canvas.panel),
          m_projection(canvas.projection), m_placer(canvas.placer), m_column(canvas.column),
          m_radius(canvas.markerRadius), m_painted(painted) {}

    void paint() {
        labelPinned();
        labelCurves();
        labelAnnotations();
        labelMarkers();
        m_painted.labels = m_placer.placed();
    }

private:
    bool isWellInside(QPointF at) const { return m_area.adjusted(5, 5, -5, -5).contains(at); }

    QSizeF sizeOf(const QString& text) const {
        return {m_metrics.horizontalAdvance(text) + 4, m_metrics.height()};
    }

    void paintLabel(const std::optional<LabelBox>& box, const QString& text, Ink ink,
                    float haloOpacity = 0.72F) {
        if (!box)
            return;
        if (box->leader) {
            m_painter.setPen(m_style.pen(Ink::Text, 0.7, Dash::Solid, 0.75));
            m_painter.drawLine(*box->leader);
        }
        const QRectF bounds(QPointF(-box->size.width() / 2, -box->size.height() / 2), box->size);
        QColor halo = m_style.background;
        halo.setAlphaF(haloOpacity);
        m_painter.save();
        m_painter.translate(box->centre);
        m_painter.rotate(box->degrees);
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(halo);
        m_painter.drawRoundedRect(bounds, 2, 2);
        m_painter.setFont(m_style.smallFont);
        m_painter.setPen(m_style.textColour(ink));
        m_painter.drawText(bounds.topLeft() + QPointF(2, m_metrics.ascent()), text);
        m_painter.restore();
    }

    void labelCurves() {
        for (const auto& [curve, lineY, labelY] : m_column.places) {
            m_painter.setPen(m_style.pen(curve->ink, 0.9));
            m_painter.drawLine(QLineF(m_column.linesEndX, lineY, m_column.labelsX - 1, labelY));
            const QString text = displayText(curve->label);
            const QSizeF size = sizeOf(text);
            paintLabel(m_placer.placeAt({{m_column.labelsX + size.width() / 2, labelY}, size}),
                       text, curve->ink);
        }
        for (const Curve& curve : m_panel.curves) {
            if (curve.label.empty() || m_column.holds(curve))
                continue;
            const std::array ends{m_projection.pixel(curve.points.front()),
                                  m_projection.pixel(curve.points.back())};
            const int start = curve.labelEnd == LabelEnd::First ? 0 : 1;
            QString text = displayText(curve.label);
            const auto line = clippedLine({ends.at(start), ends.at(1 - start)}, m_area);
            auto box = line ? m_placer.placeAlong(*line, sizeOf(text)) : std::nullopt;
            if (line && !box && !curve.shortLabel.empty()) {
                text = displayText(curve.shortLabel);
                box = m_placer.placeAlong(*line, sizeOf(text));
            }
            paintLabel(box, text, curve.ink, 1);
            if (box)
                m_painted.curveLabels.push_back(
                    {box->outline().boundingRect(),
                     static_cast<std::size_t>(&curve - m_panel.curves.data())});
        }
    }

    void labelCell(const Annotation& annotation, QPointF at, QSizeF size) {
        const QPointF cell = m_projection.pixel({annotation.at.x + 1, annotation.at.y + 1}) - at;
        if (std::abs(cell.x()) >= size.width() - 3 && std::abs(cell.y()) >= m_metrics.ascent())
            paintLabel(LabelBox{at, size}, displayText(annotation.text), annotation.ink, 0);
    }

    void labelAnnotations() {
        for (const Annotation& annotation : m_panel.annotations) {
            const QPointF at = m_projection.pixel(annotation.at);
            if (annotation.text.empty() || !m_area.contains(at))
                continue;
            const QString text = displayText(annotation.text);
            const QSizeF size = sizeOf(text);
            if (annotation.anchor == Anchor::TextInCell) {
                labelCell(annotation, at, size);
                continue;
            }
            const QPointF centre = at + QPointF(5 + size.width() / 2, 0);
            paintLabel(annotation.anchor == Anchor::TextNearby
                           ? m_placer.placeNear(at, markerRadius, size, false)
                           : m_placer.placeAt({centre, size}),
                       text, annotation.ink);
        }
    }

    // Whether a label without a leader could be taken for a neighbour's.
    bool isCrowded(QPointF at) const {
        return std::ranges::any_of(m_lit, [&](QPointF other) {
            const QPointF offset = other - at;
            return offset.manhattanLength() > 2 && std::abs(offset.x()) < 30 &&
                   std::abs(offset.y()) < (m_lit.size() > 40 ? 40 : 14);
        });
    }

    void labelMarkers() {
        if (m_panel.labels.empty())
            return;
        std::vector<bool> isInView(m_panel.markers.size());
        for (const VisibleMarker& marker : m_painted.markers) {
            isInView[marker.index] = true;
            if (!m_panel.markers[marker.index].style.dimmed)
                m_lit.push_back(marker.pixel);
            if (m_lit.size() > mostLabelledMarkers)
                return;
        }
        int wanted = std::max(fewestLabels,
                              static_cast<int>(m_area.width() * m_area.height() / pixelsPerLabel));
        int attempts = 3 * wanted;
        for (const MarkerLabel& label : m_panel.labels) {
            if (!isInView[label.marker])
                continue;
            const Marker& marker = m_panel.markers[label.marker];
            const QPointF at = m_projection.pixel(marker.at);
            if (!isWellInside(at))
                continue;
            const QString text = displayText(label.shownText());
            if (!m_tried.insert(text).second)
                continue;
            if (wanted == 0 || attempts-- == 0)
                break;
            const double reach = radiusOf(marker.style, m_radius) + (marker.style.flagged ? 4 : 0);
            const auto box = m_placer.placeNear(at, reach, sizeOf(text), isCrowded(at),
                                                m_tried.size() <= fewestLabels);
            paintMarkerLabel(box, text, label.marker);
            wanted -= box ? 1 : 0;
        }
    }

    void paintMarkerLabel(const std::optional<LabelBox>& box, const QString& text,
                          std::size_t marker) {
        paintLabel(box, text, m_panel.markers[marker].style.flagged ? Ink::Warning : Ink::Text);
        if (box)
            m_painted.markerLabels.push_back({box->outline().boundingRect(), marker});
    }

    void labelPinned() {
        for (const MarkerLabel& label : m_panel.labels) {
            if (!label.pinnedAt)
                break;
            const Marker& marker = m_panel.markers[label.marker];
            const QPointF at = m_projection.pixel(marker.at);
            if (!isWellInside(at))
                continue;
            const QString text = displayText(label.shownText());
            m_tried.insert(text);
            paintMarkerLabel(m_placer.placePinned(at, radiusOf(marker.style, m_radius),
                                                  {label.pinnedAt->x, label.pinnedAt->y},
                                                  sizeOf(text)),
                             text, label.marker);
        }
    }

    QPainter& m_painter;
    const PlotStyle& m_style;
    const Panel& m_panel;
    const Projection& m_projection;
    LabelPlacer& m_placer;
    const LabelColumn& m_column;
    double m_radius;
    PaintedPanel& m_painted;
    QRectF m_area = m_projection.area();
    QFontMetricsF m_metrics{m_style.smallFont};
    std::vector<QPointF> m_lit; // the visible markers that no search dims
    std::set<QString> m_tried;
};

} // namespace

void paintLabels(const LabelCanvas& canvas, PaintedPanel& painted) {
    LabelPainter(canvas, painted).paint();
}

} // namespace rafter
