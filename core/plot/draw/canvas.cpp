#include "core/plot/draw/canvas.h"

#include "core/plot/draw/ticks.h"

namespace rafter {
namespace {

constexpr int panelTitleHeight = 22;

class SceneTicker : public QCPAxisTicker {
public:
    SceneTicker(Axis axis, const QCPAxis* owner) : m_axis(std::move(axis)), m_owner(owner) {}

    void generate(const QCPRange& range, const QLocale& /*locale*/, QChar /*format*/,
                  int /*precision*/, QVector<double>& ticks, QVector<double>* subTicks,
                  QVector<QString>* labels) override {
        // Of the whole grid, so that panels on shared axes get the same ticks.
        const QCPLayoutGrid& grid = *m_owner->parentPlot()->plotLayout();
        const QSize size(grid.rect().width() / grid.columnCount() +
                             (grid.columnCount() > 1 ? 40 : 0),
                         grid.rect().height() / grid.rowCount());
        const double room = m_owner->orientation() == Qt::Horizontal ? (size.width() - 70) / 56.0
                                                                     : (size.height() - 50) / 38.0;
        Ticks chosen = ticksFor(m_axis, range.lower, range.upper, room);
        // Categories along the bottom are thinned out, where their names would run together.
        if (m_axis.scale == Scale::Category && m_owner->orientation() == Qt::Horizontal) {
            const auto every = static_cast<std::size_t>(
                1 + 34.0 * chosen.labels.size() / std::max(1, m_owner->axisRect()->width()));
            for (std::size_t index = 0; index < chosen.labels.size(); ++index) {
                if (index % every != 0)
                    chosen.labels[index].clear();
            }
        }
        ticks = QVector<double>(chosen.major.begin(), chosen.major.end());
        if (subTicks)
            *subTicks = QVector<double>(chosen.minor.begin(), chosen.minor.end());
        if (!labels)
            return;
        labels->clear();
        for (const std::string& label : chosen.labels)
            labels->append(displayText(label, 44));
    }

private:
    Axis m_axis;
    const QCPAxis* m_owner;
};

class PaintedLayer : public QCPLayerable {
public:
    PaintedLayer(QCustomPlot* plot, const QString& layerName,
                 std::function<void(QCPPainter&)> paint)
        : QCPLayerable(plot, layerName), m_paint(std::move(paint)) {}

protected:
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override {
        painter->setRenderHint(QPainter::Antialiasing);
    }
    void draw(QCPPainter* painter) override { m_paint(*painter); }

private:
    std::function<void(QCPPainter&)> m_paint;
};

void styleAxis(QCPAxis& target, const Axis& axis, const PlotStyle& style, bool titled) {
    const bool categories = axis.scale == Scale::Category;
    const QPen line(style.axis, 1);
    target.setLayer(QStringLiteral("axes"));
    target.setScaleType(axis.isLogarithmic() ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    target.setTicker(QSharedPointer<SceneTicker>::create(axis, &target));
    target.setNumberFormat(QStringLiteral("g"));
    target.setBasePen(line);
    target.setTickPen(categories ? QPen(Qt::NoPen) : line);
    target.setSubTickPen(line);
    target.setTickLength(0, 4);
    target.setSubTickLength(0, 2);
    target.setTickLabelPadding(4);
    target.setTickLabelFont(categories && axis.categories.size() < 10 ? style.font
                                                                      : style.smallFont);
    target.setTickLabelColor(style.colour(Ink::Text));
    target.setTickLabels(titled);
    target.setRangeReversed(axis.low > axis.high);
    target.setLabel(titled ? displayText(axis.title) : QString());
    target.setLabelFont(style.font);
    target.setLabelColor(style.colour(Ink::Text));
    target.setLabelPadding(7);
    target.setPadding(4);
    QCPGrid& grid = *target.grid();
    grid.setLayer(QStringLiteral("grid"));
    grid.setVisible(!categories);
    grid.setPen(QPen(style.grid, 1));
    grid.setZeroLinePen(Qt::NoPen);
    grid.setSubGridPen(QPen(style.minorGrid, 1));
    grid.setSubGridVisible(true);
}

} // namespace

Canvas::Canvas(QWidget* parent) : QCustomPlot(parent) {
    setLocale(QLocale::c());
    // Cached labels are pictures, which blur when the window moves to a denser screen.
    setPlottingHint(QCP::phCacheLabels, false);
    plotLayout()->setAutoMargins(QCP::msNone);
    plotLayout()->setColumnSpacing(0);
    plotLayout()->setRowSpacing(0);
    new PaintedLayer(this, QStringLiteral("main"),
                     [this](QCPPainter& painter) { paintContent(painter); });
    // A buffer of its own would be cleared and blended whole in every frame.
    layer(QStringLiteral("overlay"))->setMode(QCPLayer::lmLogical);
    setScene(nullptr);
}

void Canvas::setScene(SharedScene scene, std::optional<std::string> title) {
    m_scene = scene ? std::move(scene) : std::make_shared<const Scene>();
    m_title = std::move(title).value_or(m_scene->title);
    m_range = m_scene->fitted();
    rebuildPanels();
}

void Canvas::setTheme(Theme theme) {
    m_style = PlotStyle(theme);
    rebuildPanels();
}

void Canvas::rebuildPanels() {
    setBackground(m_style.background);
    plotLayout()->clear();
    m_rects.clear();
    m_surround.reset();
    const int count = static_cast<int>(m_scene->panels.size());
    m_painted.assign(m_scene->panels.size(), {});
    const int columns = m_scene->stacksPanels ? 1 : count <= 3 ? count : count == 4 ? 2 : 3;
    for (int index = 0; index < count; ++index) {
        auto* rect = new QCPAxisRect(this);
        plotLayout()->addElement(index / columns, index % columns, rect);
        styleAxis(*rect->axis(QCPAxis::atBottom), m_scene->x, m_style, index + columns >= count);
        styleAxis(*rect->axis(QCPAxis::atLeft), m_scene->y, m_style, index % columns == 0);
        const bool titled = !m_scene->panels[index].title.empty();
        rect->setMinimumMargins(
            {4, titled ? panelTitleHeight : 8, index % columns == columns - 1 ? 20 : 18, 0});
        rect->setMinimumSize(10, 10);
        if (m_scene->stacksPanels) {
            rect->axis(QCPAxis::atLeft)->setVisible(false);
            rect->axis(QCPAxis::atBottom)->setVisible(index + 1 == count);
        }
        m_rects.push_back(rect);
    }
    setShownRange(m_range);
}

void Canvas::setShownRange(const Viewport& range) {
    m_range = range;
    for (QCPAxisRect* rect : m_rects) {
        rect->axis(QCPAxis::atBottom)->setRange(range.xLow, range.xHigh);
        rect->axis(QCPAxis::atLeft)->setRange(range.yLow, range.yHigh);
    }
}

Projection Canvas::projection(std::size_t panel) const {
    // QCustomPlot counts upwards from the last row of pixels.
    return {*m_scene, m_range, QRectF(m_rects.at(panel)->rect()).translated(0, -1)};
}

// Only the outer panels have tick labels, which must not make their axes shorter than the others'.
void Canvas::equalizePanels() {
    QCPLayoutGrid& grid = *plotLayout();
    const int columns = grid.columnCount();
    const int rows = grid.rowCount();
    if (m_rects.size() < 2)
        return;
    QSizeF inner = grid.rect().size();
    const auto marginsAt = [&](int index) { return m_rects.at(index)->margins(); };
    for (int column = 0; column < columns; ++column)
        inner.rwidth() -= marginsAt(column).left() + marginsAt(column).right();
    for (int row = 0; row < rows; ++row)
        inner.rheight() -= marginsAt(row * columns).top() + marginsAt(row * columns).bottom();
    for (int column = 0; column < columns; ++column)
        grid.setColumnStretchFactor(column, std::max(1.0, inner.width() / columns) +
                                                marginsAt(column).left() +
                                                marginsAt(column).right());
    for (int row = 0; row < rows; ++row)
        grid.setRowStretchFactor(row, std::max(1.0, inner.height() / rows) +
                                          marginsAt(row * columns).top() +
                                          marginsAt(row * columns).bottom());
}

void Canvas::updateLayout() {
    if (!m_scene)
        return;
    if (!m_surround || m_surroundSize != viewport().size()) {
        m_surroundSize = viewport().size();
        m_surround.emplace(*m_scene, m_style, m_title, m_surroundSize, parentWidget() != nullptr);
    }
    plotLayout()->setMargins({8, m_surround->top(), 0, m_surround->bottom()});
    // Ticks depend on the room for them, and margins on the ticks' labels.
    QCustomPlot::updateLayout();
    equalizePanels();
    QCustomPlot::updateLayout();
}

void Canvas::paintContent(QCPPainter& painter) {
    if (!m_surround)
        return;
    const bool vector = painter.modes().testFlag(QCPPainter::pmVectorized);
    for (std::size_t index = 0; index < m_rects.size(); ++index) {
        const Panel& panel = m_scene->panels[index];
        const Projection view = projection(index);
        if (view.area().width() < 12 || view.area().height() < 12) {
            m_painted[index] = {};
            continue;
        }
        m_painted[index] = paintPanel(painter, m_style, panel, view, vector);
        painter.setFont(m_style.boldFont);
        painter.setPen(m_style.colour(Ink::Text));
        painter.drawText(
            view.area().topLeft() - QPointF(0, 6),
            QFontMetricsF(m_style.boldFont)
                .elidedText(displayText(panel.title), Qt::ElideRight, view.area().width()));
    }
    m_surround->paint(painter);
}

void Canvas::paintEvent(QPaintEvent* event) {
    QCustomPlot::paintEvent(event);
    if (!m_paintOverlay || !m_surround) // else the first replot is still to come
        return;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    m_paintOverlay(painter);
}

void Canvas::paintTo(QCPPainter& painter, QSize size) {
    // Snapped to whole pixels, lines would differ in width at most resolutions.
    setAntialiasedElements(QCP::aeAll);
    toPainter(&painter, size.width(), size.height());
}

} // namespace rafter
