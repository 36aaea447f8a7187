#include "core/plot/figure_controller.h"

#include "core/plot/draw/overlay.h"

#include <QKeyEvent>
#include <QMouseEvent>
#include <QWheelEvent>

#include <algorithm>
#include <cmath>

namespace rafter {

FigureController::FigureController(Figure& figure) : canvas(new Canvas(&figure)), m_figure(figure) {
    canvas->setAttribute(Qt::WA_TransparentForMouseEvents);
    canvas->setFocusPolicy(Qt::NoFocus);
    canvas->setOverlay([this](QPainter& painter) { paintOverlay(painter); });
    figure.installEventFilter(this);
}

void FigureController::showRange(const Viewport& range) {
    hover.reset();
    canvas->setShownRange(range);
    canvas->replot(QCustomPlot::rpQueuedReplot);
    emit m_figure.viewportChanged();
}

void FigureController::setSelection(std::vector<std::size_t> rows) {
    std::ranges::sort(rows);
    m_selection = std::move(rows);
    canvas->redrawOverlay();
}

bool FigureController::eventFilter(QObject* /*watched*/, QEvent* event) {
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
        doubleClick(static_cast<QMouseEvent&>(*event).position());
        return true;
    case QEvent::Wheel:
        return wheel(static_cast<QWheelEvent&>(*event));
    case QEvent::KeyPress:
        return key(static_cast<QKeyEvent&>(*event));
    default:
        return false;
    }
}

void FigureController::setHover(std::optional<Pick> next) {
    if (!hover && !next)
        return;
    hover = std::move(next);
    const bool clickable = hover && (hover->probe.row || hover->probe.xRange);
    m_figure.setCursor(clickable ? Qt::PointingHandCursor : Qt::ArrowCursor);
    canvas->redrawOverlay();
}

void FigureController::select(std::vector<std::size_t> rows) {
    setSelection(std::move(rows));
    emit m_figure.selectionChanged(std::vector<std::size_t>(m_selection));
}

void FigureController::zoomTo(const Projection& projection, const QRectF& pixels) {
    showRange(usableViewport(scene(), projection.viewportOf(pixels), canvas->shownRange()));
}

void FigureController::zoomAbout(const Projection& projection, QPointF centre, double xFactor,
                                 double yFactor) {
    const QRectF area = projection.area();
    history.rememberGesture(canvas->shownRange());
    zoomTo(projection, {centre.x() + (area.left() - centre.x()) * xFactor,
                        centre.y() + (area.top() - centre.y()) * yFactor, area.width() * xFactor,
                        area.height() * yFactor});
}

void FigureController::click(QPointF pixel, bool adding) {
    const std::optional<PickedLabel> label = labelAt(*canvas, pixel);
    const std::optional<Pick> found = pickAt(*canvas, label ? label->marker : pixel);
    if (found && found->probe.xRange) {
        Viewport range = canvas->shownRange();
        history.remember(range);
        std::tie(range.xLow, range.xHigh) = *found->probe.xRange;
        return showRange(range);
    }
    std::vector<std::size_t> rows = adding ? m_selection : std::vector<std::size_t>();
    if (found && found->probe.row && std::erase(rows, *found->probe.row) == 0)
        rows.push_back(*found->probe.row);
    // A view that follows the selection must not lose its subject to a stray click.
    if ((found && found->probe.row) || (!scene().isEmpty() && !scene().panels.front().probe))
        select(std::move(rows));
}

void FigureController::doubleClick(QPointF pixel) {
    if (const std::optional<FacetValue> key = canvas->legendKeyAt(pixel)) {
        emit m_figure.legendClicked(*key, false); // takes back what the first click did
        emit m_figure.legendClicked(*key, true);
    } else if (!request(pixel) && !pickAt(*canvas, pixel)) {
        m_figure.fit();
    }
}

bool FigureController::request(QPointF pixel) {
    const std::optional<Pick> found = pickAt(*canvas, pixel);
    if (found && found->probe.request)
        emit m_figure.workloadRequested(*found->probe.request);
    return found && found->probe.request;
}

// The menu is about the selection, which a point outside it therefore replaces.
void FigureController::askForMenu(QPointF pixel) {
    const std::optional<Pick> found = pickAt(*canvas, pixel);
    const std::optional<std::size_t> row = found ? found->probe.row : std::nullopt;
    if (row && !std::ranges::binary_search(m_selection, *row))
        select({*row});
    setHover(std::nullopt);
    emit m_figure.menuRequested(row, m_figure.mapToGlobal(pixel.toPoint()));
}

bool FigureController::press(const QMouseEvent& event) {
    if (const std::optional<FacetValue> key = canvas->legendKeyAt(event.position())) {
        emit m_figure.legendClicked(*key, event.modifiers() != Qt::NoModifier ||
                                              event.button() == Qt::RightButton);
        return true;
    }
    if (event.button() == Qt::BackButton) {
        m_figure.back();
        return true;
    }
    if (const std::optional<std::size_t> panel = panelAt(*canvas, event.position())) {
        const bool box =
            event.button() == Qt::RightButton || event.modifiers().testFlag(Qt::ShiftModifier);
        m_drag = Drag{canvas->projection(*panel), event.position(), event.position(), box};
        m_drag->label = box ? std::nullopt : labelAt(*canvas, event.position());
    }
    return m_drag.has_value();
}

bool FigureController::move(QPointF pixel) {
    m_cursor.reset();
    if (!m_drag) {
        const bool isOnLabel = labelAt(*canvas, pixel).has_value();
        const bool isOnKey = canvas->legendKeyAt(pixel).has_value();
        setHover(isOnLabel ? std::nullopt : pickAt(*canvas, pixel));
        if (!hover)
            m_figure.setCursor(isOnLabel ? Qt::SizeAllCursor
                               : isOnKey ? Qt::PointingHandCursor
                                         : Qt::ArrowCursor);
        m_figure.setToolTip(isOnKey ? "Click to hide or show it. Double-click to show it alone."
                                    : "");
        return true;
    }
    m_drag->to = pixel;
    if (!m_drag->moved && (pixel - m_drag->from).manhattanLength() > 5) {
        m_drag->moved = true;
        setHover(std::nullopt);
        m_figure.setCursor(m_drag->box ? Qt::CrossCursor : Qt::ClosedHandCursor);
        if (!m_drag->box && !m_drag->label)
            history.remember(canvas->shownRange());
    }
    if (m_drag->moved && (m_drag->box || m_drag->label))
        canvas->redrawOverlay();
    else if (m_drag->moved)
        zoomTo(m_drag->start, m_drag->start.area().translated(m_drag->from - pixel));
    return true;
}

bool FigureController::release(const QMouseEvent& event) {
    const std::optional<Drag> drag = std::exchange(m_drag, std::nullopt);
    if (!drag)
        return false;
    m_figure.unsetCursor();
    const QRectF box = drag->rectangle();
    if (drag->moved && drag->box && box.width() > 4 && box.height() > 4) {
        history.remember(canvas->shownRange());
        zoomTo(drag->start, box);
    } else if (drag->moved && drag->label) {
        emit m_figure.labelMoved(drag->label->row, drag->label->bounds.center() + drag->to -
                                                       drag->from - drag->label->marker);
    } else if (!drag->moved && event.button() == Qt::RightButton) {
        askForMenu(event.position());
    } else if (!drag->moved && event.button() == Qt::LeftButton) {
        click(event.position(), event.modifiers().testFlag(Qt::ControlModifier));
    }
    canvas->redrawOverlay();
    return true;
}

bool FigureController::wheel(const QWheelEvent& event) {
    const std::optional<std::size_t> panel = panelAt(*canvas, event.position());
    if (!panel)
        return false;
    const double factor = std::pow(0.82, event.angleDelta().y() / 120.0);
    zoomAbout(canvas->projection(*panel), event.position(),
              event.modifiers().testFlag(Qt::ShiftModifier) ? 1 : factor,
              event.modifiers().testFlag(Qt::ControlModifier) ? 1 : factor);
    return true;
}

bool FigureController::key(const QKeyEvent& event) {
    if (scene().isEmpty() || event.modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier))
        return false;
    const bool shift = event.modifiers().testFlag(Qt::ShiftModifier);
    switch (event.key()) {
    case Qt::Key_Left:
        return arrow({-1, 0}, shift);
    case Qt::Key_Right:
        return arrow({1, 0}, shift);
    case Qt::Key_Up:
        return arrow({0, -1}, shift);
    case Qt::Key_Down:
        return arrow({0, 1}, shift);
    case Qt::Key_Plus:
    case Qt::Key_Equal:
        return zoomCentre(0.75);
    case Qt::Key_Minus:
        return zoomCentre(1 / 0.75);
    case Qt::Key_PageDown:
        return walk(1);
    case Qt::Key_PageUp:
        return walk(-1);
    case Qt::Key_Return:
    case Qt::Key_Enter:
        if (m_cursor && !request(*m_cursor))
            click(*m_cursor, shift);
        return m_cursor.has_value();
    case Qt::Key_Menu: {
        const auto point =
            m_selection.empty() ? std::nullopt : m_figure.positionOfRow(m_selection.front());
        askForMenu(point ? QPointF(*point)
                         : m_cursor.value_or(canvas->projection(0).area().topLeft()));
        return true;
    }
    case Qt::Key_Home:
        m_figure.fit();
        return true;
    case Qt::Key_Backspace:
        m_figure.back();
        return true;
    case Qt::Key_Escape:
        m_drag.reset();
        m_cursor.reset();
        hover.reset();
        select({});
        return true;
    default:
        return false;
    }
}

bool FigureController::zoomCentre(double factor) {
    const Projection projection = canvas->projection(0);
    zoomAbout(projection, projection.area().center(), factor, factor);
    return true;
}

bool FigureController::arrow(QPointF direction, bool movesCursor) {
    const Projection projection = canvas->projection(0);
    const QRectF area = projection.area();
    const QPointF across(direction.x() * area.width(), direction.y() * area.height());
    if (!movesCursor) {
        history.rememberGesture(canvas->shownRange());
        zoomTo(projection, area.translated(across / 10));
        return true;
    }
    const QPointF next = m_cursor ? *m_cursor + across / 40 : area.center();
    m_cursor = panelAt(*canvas, next) ? next : m_cursor.value_or(next);
    hover = pickAt(*canvas, *m_cursor);
    canvas->redrawOverlay();
    return true;
}

bool FigureController::walk(int direction) {
    if (const std::optional<Pick> next = pickNext(*canvas, m_selection, direction)) {
        m_cursor.reset();
        setHover(next);
        select({next->probe.row.value()});
    }
    return true;
}

void FigureController::paintOverlay(QPainter& painter) const {
    const PlotStyle& style = canvas->plotStyle();
    const std::optional<std::size_t> hovered = hover ? hover->probe.row : std::nullopt;
    for (std::size_t panel = 0; panel < scene().panels.size(); ++panel) {
        if (hovered || !m_selection.empty())
            paintEmphasis(painter, style, scene().panels[panel], canvas->projection(panel),
                          canvas->painted(panel).markers, [&](std::size_t row) {
                              return row == hovered || std::ranges::binary_search(m_selection, row);
                          });
    }
    if (m_drag && m_drag->box && m_drag->moved)
        paintZoomBox(painter, style, m_drag->rectangle());
    if (m_drag && m_drag->label && m_drag->moved)
        paintZoomBox(painter, style, m_drag->label->bounds.translated(m_drag->to - m_drag->from));
    if (const auto panel = m_cursor ? panelAt(*canvas, *m_cursor) : std::nullopt;
        panel && !(hover && hover->probe.at))
        paintCrosshair(painter, style, *m_cursor, canvas->projection(*panel).area());
    if (!hover)
        return;
    const Projection projection = canvas->projection(hover->panel);
    if (hover->probe.at)
        paintCrosshair(painter, style, projection.pixel(*hover->probe.at), projection.area());
    paintCard(painter, style, hover->probe.lines, hover->pixel, m_figure.rect());
}

} // namespace rafter
