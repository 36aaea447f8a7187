#pragma once

#include "core/plot/draw/style.h"

#include <QPainter>

namespace rafter {

// What lies around the panels: title, legend and notes, or the hint of an empty scene.
class Surround {
public:
    // On screen, the legend also lists what is hidden. Notes, and then the subtitle, are left out
    // where the axes would get under two thirds of the height.
    Surround(const Scene& scene, const PlotStyle& style, const std::string& title, QSize size,
             bool isOnScreen);

    // The room that the panels must leave.
    int top() const { return m_top; }
    int bottom() const { return m_bottom; }

    void paint(QPainter& painter) const;

    std::optional<FacetValue> keyAt(QPointF pixel) const; // of the legend

private:
    struct Line {
        QPointF baseline;
        QString text;
        QFont font;
        Ink ink = Ink::Text;
    };
    struct Key {
        QPointF centre;
        LegendEntry entry;
        QRectF bounds;
    };

    double addWrapped(const QString& text, const QFont& font, Ink ink, double top, int mostLines);
    double addHeading(const Scene& scene, const std::string& title, bool hasSubtitle);
    double addLegend(const std::vector<LegendEntry>& legend, double top);
    double addHeatScale(double top);
    void addNotes(const Scene& scene, double room);
    void addHint(const std::string& hint);
    void paintKey(QPainter& painter, const Key& key) const;

    PlotStyle m_style;
    QSize m_size;
    bool m_isOnScreen;
    std::vector<Line> m_lines;
    std::vector<Key> m_keys;
    std::vector<QRectF> m_heatSwatches;
    int m_top = 0;
    int m_bottom = 0;
};

// Breaks at spaces, or inside a word that is too long. The last line ends in an ellipsis if need
// be.
QStringList wrappedText(const QString& text, const QFont& font, double width, int mostLines);

} // namespace rafter
