#include "core/plot/figure.h"

#include "core/plot/figure_controller.h"

#include <algorithm>

namespace rafter {

Figure::Figure(QWidget* parent)
    : QWidget(parent), m_controller(std::make_unique<FigureController>(*this)) {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setContextMenuPolicy(Qt::PreventContextMenu);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setMinimumSize(280, 200);
    setAccessibleName("Plot");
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

void Figure::zoomTo(const Viewport& range) {
    m_controller->showRange(usableViewport(*scene(), range, scene()->fitted()));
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

std::optional<QRectF> Figure::boundsOfLabel(std::size_t row) const {
    const std::optional<PickedLabel> label = labelOfRow(*m_controller->canvas, row);
    return label ? std::optional(label->bounds) : std::nullopt;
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
