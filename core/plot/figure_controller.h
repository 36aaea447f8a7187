#pragma once

#include "core/plot/figure.h"
#include "core/plot/picking.h"
#include "core/plot/zoom_history.h"

namespace rafter {

// Turns a figure's input into zooming, hovering and selecting.
class FigureController : public QObject {
public:
    explicit FigureController(Figure& figure);

    void showRange(const Viewport& range);
    void setSelection(std::vector<std::size_t> rows);

    Canvas* canvas;
    ZoomHistory history;
    std::optional<Pick> hover;

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Drag {
        Projection start;
        QPointF from;
        QPointF to;
        bool box = false;
        bool moved = false;
        std::optional<PickedLabel> label; // that is being moved

        QRectF rectangle() const { return QRectF(from, to).normalized() & start.area(); }
    };

    const Scene& scene() const { return *canvas->scene(); }
    void setHover(std::optional<Pick> next);
    void select(std::vector<std::size_t> rows);
    void zoomTo(const Projection& projection, const QRectF& pixels); // which then fill the panel
    void zoomAbout(const Projection& projection, QPointF centre, double xFactor, double yFactor);
    void click(QPointF pixel, bool adding);
    void doubleClick(QPointF pixel);
    bool request(QPointF pixel); // false if no workload can be added there
    void askForMenu(QPointF pixel);

    // Each returns whether the event was used.
    bool press(const QMouseEvent& event);
    bool move(QPointF pixel);
    bool release(const QMouseEvent& event);
    bool wheel(const QWheelEvent& event);
    bool key(const QKeyEvent& event);
    bool arrow(QPointF direction, bool movesCursor);
    bool zoomCentre(double factor);
    bool walk(int direction);

    void paintOverlay(QPainter& painter) const;

    Figure& m_figure;
    std::vector<std::size_t> m_selection; // sorted
    std::optional<Drag> m_drag;
    std::optional<QPointF> m_cursor; // the keyboard's
};

} // namespace rafter
