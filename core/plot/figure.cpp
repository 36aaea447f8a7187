#include "core/plot/figure.h"

#include "core/plot/draw/canvas.h"
#include "core/plot/draw/overlay.h"
#include "core/plot/views/row_text.h"
#include "core/plot/zoom_history.h"

#include <QApplication>
#include <QKeyEvent>
#include <QMouseEvent>
#include <QWheelEvent>

#include <algorithm>
#include <cmath>

namespace rafter {

// Turns the figure's input into zooming, hovering and selecting.
class Figure::Controller : public QObject {
public:
    explicit Controller(Figure& figure) : canvas(new Canvas(&figure)), m_figure(figure) {
        canvas->setAttribute(Qt::WA_TransparentForMouseEvents);
        canvas->setFocusPolicy(Qt::NoFocus);
        canvas->setOverlay([this](QPainter& painter) { paintOverlay(painter); });
        figure.installEventFilter(this);
    }

    void showRange(const Viewport& range) {
        hover.reset();
        canvas->setShownRange(range);
        canvas->replot(QCustomPlot::rpQueuedReplot);
        emit m_figure.viewportChanged();
    }

    void setSelection(std::vector<std::size_t> rows) {
        std::ranges::sort(rows);
        m_selection = std::move(rows);
        canvas->redrawOverlay();
    }

    struct Hover {
        std::size_t panel = 0;
        QPointF pixel;
        Probe probe;
    };

    Canvas* canvas;
    ZoomHistory history;
    std::optional<Hover> hover;

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        switch (event->type()) {
        case QEvent::Resize:
            canvas->setGeometry(m_figure.rect());
            return false;
        case QEvent::Show:
        case QEvent::ScreenChangeInternal:
            canvas->setBufferDevicePixelRatio(m_figure.devicePixelRatioF());
            canvas->replot(QCustomPlot::rpQueuedReplot);
            return false;
        case QEvent::Leave:
            setHover(std::nullopt);
            return false;
        case QEvent::MouseButtonPress:
            return press(static_cast<QMouseEvent&>(*event));
        case QEvent::MouseMove:
            return move(static_cast<QMouseEvent&>(*event).position());
        case QEvent::MouseButtonRelease:
            return release(static_cast<QMouseEvent&>(*event));
        case QEvent::MouseButtonDblClick:
            if (!find(static_cast<QMouseEvent&>(*event).position()))
                m_figure.fit();
            return true;
        case QEvent::Wheel:
            return wheel(static_cast<QWheelEvent&>(*event));
        case QEvent::KeyPress:
            return key(static_cast<QKeyEvent&>(*event));
        default:
            return false;
        }
    }

private:
    struct Drag {
        Projection start;
        QPointF from;
        QPointF to;
        bool box = false;
        bool moved = false;

        QRectF rectangle() const { return QRectF(from, to).normalized() & start.area(); }
    };

    const Scene& scene() const { return *canvas->scene(); }

    std::optional<std::size_t> panelAt(QPointF pixel) const {
        for (std::size_t panel = 0; panel < scene().panels.size(); ++panel) {
            if (canvas->projection(panel).area().contains(pixel))
                return panel;
        }
        return std::nullopt;
    }

    Hover hoverOf(std::size_t panel, const VisibleMarker& marker) const {
        const std::size_t row = scene().panels[panel].markers[marker.index].row;
        return {panel, marker.pixel, {.lines = describeRow(scene().rows->at(row)), .row = row}};
    }

    std::optional<Hover> find(QPointF pixel) const {
        const std::optional<std::size_t> panel = panelAt(pixel);
        if (!panel)
            return std::nullopt;
        const VisibleMarker* nearest = nullptr;
        double reachSquared = 10 * 10;
        for (const VisibleMarker& marker : canvas->painted(*panel).markers) {
            const QPointF offset = marker.pixel - pixel;
            if (const double squared = QPointF::dotProduct(offset, offset);
                squared <= reachSquared) {
                reachSquared = squared;
                nearest = &marker;
            }
        }
        if (nearest)
            return hoverOf(*panel, *nearest);
        const auto& probe = scene().panels[*panel].probe;
        if (auto found = probe ? probe(canvas->projection(*panel).data(pixel)) : std::nullopt)
            return Hover{*panel, pixel, std::move(*found)};
        return std::nullopt;
    }

    void setHover(std::optional<Hover> next) {
        if (!hover && !next)
            return;
        hover = std::move(next);
        const bool clickable = hover && (hover->probe.row || hover->probe.request);
        m_figure.setCursor(clickable ? Qt::PointingHandCursor : Qt::ArrowCursor);
        canvas->redrawOverlay();
    }

    bool isSelected(std::size_t row) const { return std::ranges::binary_search(m_selection, row); }

    void select(std::vector<std::size_t> rows) {
        setSelection(std::move(rows));
        emit m_figure.selectionChanged(std::vector<std::size_t>(m_selection));
    }

    // Makes `pixels` of a panel fill it.
    void zoomTo(const Projection& projection, const QRectF& pixels) {
        showRange(usableViewport(scene(), projection.viewportOf(pixels), canvas->shownRange()));
    }

    void zoomAbout(const Projection& projection, QPointF centre, double xFactor, double yFactor) {
        const QRectF area = projection.area();
        history.rememberGesture(canvas->shownRange());
        zoomTo(projection, {centre.x() + (area.left() - centre.x()) * xFactor,
                            centre.y() + (area.top() - centre.y()) * yFactor,
                            area.width() * xFactor, area.height() * yFactor});
    }

    bool press(const QMouseEvent& event) {
        if (event.button() == Qt::BackButton) {
            m_figure.back();
            return true;
        }
        if (const std::optional<std::size_t> panel = panelAt(event.position())) {
            const bool box =
                event.button() == Qt::RightButton || event.modifiers().testFlag(Qt::ShiftModifier);
            m_drag = Drag{canvas->projection(*panel), event.position(), event.position(), box};
        }
        return m_drag.has_value();
    }

    bool move(QPointF pixel) {
        if (!m_drag) {
            setHover(find(pixel));
            return true;
        }
        m_drag->to = pixel;
        if (!m_drag->moved && (pixel - m_drag->from).manhattanLength() > 5) {
            m_drag->moved = true;
            setHover(std::nullopt);
            m_figure.setCursor(m_drag->box ? Qt::CrossCursor : Qt::ClosedHandCursor);
            if (!m_drag->box)
                history.remember(canvas->shownRange());
        }
        if (m_drag->moved && m_drag->box)
            canvas->redrawOverlay();
        else if (m_drag->moved)
            zoomTo(m_drag->start, m_drag->start.area().translated(m_drag->from - pixel));
        return true;
    }

    bool release(const QMouseEvent& event) {
        const std::optional<Drag> drag = std::exchange(m_drag, std::nullopt);
        if (!drag)
            return false;
        m_figure.unsetCursor();
        const QRectF box = drag->rectangle();
        if (drag->moved && drag->box && box.width() > 4 && box.height() > 4) {
            history.remember(canvas->shownRange());
            zoomTo(drag->start, box);
        } else if (!drag->moved && event.button() == Qt::LeftButton) {
            click(event.position(), event.modifiers().testFlag(Qt::ControlModifier));
        }
        canvas->redrawOverlay();
        return true;
    }

    void click(QPointF pixel, bool adding) {
        const std::optional<Hover> found = find(pixel);
        if (found && found->probe.request) {
            emit m_figure.workloadRequested(*found->probe.request);
            return;
        }
        std::vector<std::size_t> rows = adding ? m_selection : std::vector<std::size_t>();
        if (found && found->probe.row && std::erase(rows, *found->probe.row) == 0)
            rows.push_back(*found->probe.row);
        // A view that follows the selection must not lose its subject to a stray click.
        if ((found && found->probe.row) || (!scene().isEmpty() && !scene().panels.front().probe))
            select(std::move(rows));
    }

    bool wheel(const QWheelEvent& event) {
        const std::optional<std::size_t> panel = panelAt(event.position());
        if (!panel)
            return false;
        const double factor = std::pow(0.82, event.angleDelta().y() / 120.0);
        zoomAbout(canvas->projection(*panel), event.position(),
                  event.modifiers().testFlag(Qt::ShiftModifier) ? 1 : factor,
                  event.modifiers().testFlag(Qt::ControlModifier) ? 1 : factor);
        return true;
    }

    bool pan(double right, double down) {
        const Projection projection = canvas->projection(0);
        const QRectF area = projection.area();
        history.rememberGesture(canvas->shownRange());
        zoomTo(projection, area.translated(right * area.width(), down * area.height()));
        return true;
    }

    bool zoomCentre(double factor) {
        const Projection projection = canvas->projection(0);
        zoomAbout(projection, projection.area().center(), factor, factor);
        return true;
    }

    // Selects the next marker in view, from left to right, and shows its card.
    bool walk(int direction) {
        const Panel& panel = scene().panels.front();
        std::vector<VisibleMarker> order = canvas->painted(0).markers;
        if (order.empty())
            return true;
        std::ranges::stable_sort(order, {}, [direction](const VisibleMarker& marker) {
            return std::pair(direction * marker.pixel.x(), -direction * marker.pixel.y());
        });
        // A profiled row has a marker for each memory level, and is visited once.
        std::vector<bool> seen(scene().rows->size());
        std::erase_if(order, [&](const VisibleMarker& marker) {
            const bool repeated = seen[panel.markers[marker.index].row];
            seen[panel.markers[marker.index].row] = true;
            return repeated;
        });
        auto next = std::ranges::find_if(order, [&](const VisibleMarker& marker) {
            return isSelected(panel.markers[marker.index].row);
        });
        if (next != order.end())
            ++next;
        if (next == order.end())
            next = order.begin();
        setHover(hoverOf(0, *next));
        select({panel.markers[next->index].row});
        return true;
    }

    bool key(const QKeyEvent& event) {
        if (scene().isEmpty() ||
            event.modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier))
            return false;
        constexpr double step = 0.1;
        switch (event.key()) {
        case Qt::Key_Left:
            return pan(-step, 0);
        case Qt::Key_Right:
            return pan(step, 0);
        case Qt::Key_Up:
            return pan(0, -step);
        case Qt::Key_Down:
            return pan(0, step);
        case Qt::Key_Plus:
        case Qt::Key_Equal:
            return zoomCentre(0.75);
        case Qt::Key_Minus:
            return zoomCentre(1 / 0.75);
        case Qt::Key_PageDown:
            return walk(1);
        case Qt::Key_PageUp:
            return walk(-1);
        case Qt::Key_Home:
            m_figure.fit();
            return true;
        case Qt::Key_Backspace:
            m_figure.back();
            return true;
        case Qt::Key_Escape:
            m_drag.reset();
            hover.reset();
            select({});
            return true;
        default:
            return false;
        }
    }

    void paintOverlay(QPainter& painter) const {
        const PlotStyle& style = canvas->plotStyle();
        const std::optional<std::size_t> hovered = hover ? hover->probe.row : std::nullopt;
        for (std::size_t panel = 0; panel < scene().panels.size(); ++panel) {
            if (hovered || !m_selection.empty())
                paintEmphasis(painter, style, scene().panels[panel], canvas->projection(panel),
                              canvas->painted(panel).markers,
                              [&](std::size_t row) { return row == hovered || isSelected(row); });
        }
        if (m_drag && m_drag->box && m_drag->moved)
            paintZoomBox(painter, style, m_drag->rectangle());
        if (!hover)
            return;
        const Projection projection = canvas->projection(hover->panel);
        if (hover->probe.at)
            paintCrosshair(painter, style, projection.pixel(*hover->probe.at), projection.area());
        paintCard(painter, style, hover->probe.lines, hover->pixel, m_figure.rect());
    }

    Figure& m_figure;
    std::vector<std::size_t> m_selection; // sorted
    std::optional<Drag> m_drag;
};

Figure::Figure(QWidget* parent)
    : QWidget(parent), m_controller(std::make_unique<Controller>(*this)) {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setContextMenuPolicy(Qt::PreventContextMenu);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setMinimumSize(280, 200);
    setAccessibleName(tr("Plot"));
}

Figure::~Figure() {
    delete m_controller->canvas; // its overlay refers to the controller
}

void Figure::setScene(SharedScene next) {
    Canvas& canvas = *m_controller->canvas;
    const SharedScene before = canvas.scene();
    const Viewport zoomed = canvas.shownRange();
    m_controller->hover.reset();
    canvas.setScene(std::move(next));
    if (!haveSameAxes(*before, *scene()))
        m_controller->history.clear();
    else if (zoomed != before->fitted())
        canvas.setShownRange(zoomed);
    canvas.replot(QCustomPlot::rpQueuedRefresh);
    setAccessibleDescription(displayText(
        scene()->isEmpty() ? scene()->hint : scene()->title + ". " + scene()->subtitle));
    emit viewportChanged();
}

const SharedScene& Figure::scene() const {
    return m_controller->canvas->scene();
}

void Figure::setTheme(Theme chosen) {
    if (chosen == theme())
        return;
    m_controller->canvas->setTheme(chosen);
    m_controller->canvas->replot(QCustomPlot::rpQueuedRefresh);
}

Theme Figure::theme() const {
    return m_controller->canvas->plotStyle().theme;
}

void Figure::setSelection(const std::vector<std::size_t>& rows) {
    m_controller->setSelection(rows);
}

void Figure::fit() {
    if (viewport() == scene()->fitted())
        return;
    m_controller->history.remember(viewport());
    m_controller->showRange(scene()->fitted());
}

void Figure::back() {
    if (const std::optional<Viewport> earlier = m_controller->history.takeLast())
        m_controller->showRange(*earlier);
}

bool Figure::canGoBack() const {
    return !m_controller->history.isEmpty();
}

Viewport Figure::viewport() const {
    return m_controller->canvas->shownRange();
}

std::optional<QPoint> Figure::positionOfRow(std::size_t row) const {
    for (std::size_t panel = 0; panel < scene()->panels.size(); ++panel) {
        const std::vector<Marker>& markers = scene()->panels[panel].markers;
        if (const auto found = std::ranges::find(markers, row, &Marker::row);
            found != markers.end())
            return positionOf(found->at.x, found->at.y, panel);
    }
    return std::nullopt;
}

std::optional<QPoint> Figure::positionOf(double x, double y, std::size_t panel) const {
    if (panel >= scene()->panels.size())
        return std::nullopt;
    const Projection projection = m_controller->canvas->projection(panel);
    const QPointF pixel = projection.pixel({x, y});
    return projection.area().contains(pixel) ? std::optional(pixel.toPoint()) : std::nullopt;
}

QString Figure::hoverText() const {
    QStringList lines;
    if (m_controller->hover) {
        for (const std::string& line : m_controller->hover->probe.lines)
            lines.append(displayText(line));
    }
    return lines.join(QLatin1Char('\n'));
}

} // namespace rafter
