#pragma once

#include "core/plot/draw/panel_painter.h"
#include "core/plot/draw/surround.h"

#include <qcustomplot.h>

namespace rafter {

// A scene on QCustomPlot's axes and layers, for the screen and for files alike. It takes no input.
class Canvas : public QCustomPlot {
public:
    explicit Canvas(QWidget* parent = nullptr);

    // Shows the fitted range. None of the setters redraws.
    void setScene(SharedScene scene, std::optional<std::string> title = std::nullopt);
    void setTheme(Theme theme);
    void setShownRange(const Viewport& range);
    void setOverlay(std::function<void(QPainter&)> paint) { m_paintOverlay = std::move(paint); }

    const SharedScene& scene() const { return m_scene; }
    const PlotStyle& plotStyle() const { return m_style; }
    const Viewport& shownRange() const { return m_range; }
    Projection projection(std::size_t panel) const;
    const PaintedPanel& painted(std::size_t panel) const { return m_painted.at(panel); }
    std::optional<FacetValue> legendKeyAt(QPointF pixel) const {
        return m_surround ? m_surround->keyAt(pixel) : std::nullopt;
    }

    // Redraws the overlay alone, which is quick however many markers there are.
    void redrawOverlay() { update(); }

    // Paints for export to a file. The painter's coordinates run from 0 to `size`.
    void paintTo(QCPPainter& painter, QSize size);

protected:
    void updateLayout() override;
    void paintEvent(QPaintEvent* event) override;

private:
    void rebuildPanels();
    void equalizePanels();
    void paintContent(QCPPainter& painter);

    SharedScene m_scene;
    std::string m_title;
    PlotStyle m_style;
    Viewport m_range;
    std::vector<QCPAxisRect*> m_rects; // owned by the layout
    std::vector<PaintedPanel> m_painted;
    std::optional<Surround> m_surround;
    QSize m_surroundSize;
    std::function<void(QPainter&)> m_paintOverlay;
};

} // namespace rafter
