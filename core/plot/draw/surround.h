#pragma once

#include "core/plot/draw/style.h"

#include <QPainter>

namespace rafter {

// What lies around the panels: title, legend and notes, or the hint of an empty scene.
class Surround {
public:
    Surround(const Scene& scene, const PlotStyle& style, const std::string& title, QSize size);

    // The room that the panels must leave.
    int top() const { return m_top; }
    int bottom() const { return m_bottom; }

    void paint(QPainter& painter) const;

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
    };

    double addWrapped(const QString& text, const QFont& font, Ink ink, double top, int mostLines);
    double addLegend(const std::vector<LegendEntry>& legend, double top);
    double addHeatScale(double top);
    void addNotes(const Scene& scene);
    void addHint(const std::string& hint);
    void paintKey(QPainter& painter, const Key& key) const;

    PlotStyle m_style;
    QSize m_size;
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
