#include "app/gui/views/plot_view.h"

#include "app/gui/common/latest_task.h"
#include "app/gui/common/text.h"
#include "app/gui/views/export_dialog.h"
#include "app/gui/views/figure_clipboard.h"
#include "app/gui/views/view_controls.h"
#include "core/plot/scene.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHBoxLayout>
#include <QToolButton>
#include <QVBoxLayout>

namespace rafter::gui {
namespace {

QToolButton* addViewButton(QBoxLayout& row, const char* name, const QString& text,
                           const QString& description) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setText(text);
    button->setToolTip(description);
    button->setAutoRaise(true);
    row.addWidget(button);
    return button;
}

} // namespace

struct PlotView::State {
    PlotView& view;
    ViewControls* controls;
    Figure* figure;
    QHBoxLayout* toolRow = nullptr;
    SharedRows rows = std::make_shared<const std::vector<Row>>();
    FigureSpec context;
    std::optional<std::optional<Viewport>> pendingZoom; // for the next scene; empty inside: fitted
    std::vector<std::size_t> selection;
    std::optional<std::optional<Workload>> chosenSubject; // until the selection next changes
    bool stale = true;
    LatestTask building;

    std::optional<Workload> subject() const {
        if (!viewOf(view.kind()).offers(View::Subject))
            return std::nullopt;
        if (chosenSubject)
            return *chosenSubject;
        if (selection.empty() || selection.front() >= rows->size())
            return std::nullopt;
        return (*rows)[selection.front()].workload;
    }

    void select(const std::vector<std::size_t>& selected) {
        if (selected == selection)
            return;
        const std::optional<Workload> before = subject();
        selection = selected;
        chosenSubject.reset();
        if (subject() != before)
            invalidate();
    }

    void invalidate() {
        stale = true;
        // Queued, so that several setters in a row make one scene.
        QMetaObject::invokeMethod(&view, [this] { build(); }, Qt::QueuedConnection);
    }

    // One at a time, and each is shown, so that a stream of changes cannot starve the figure.
    void build() {
        if (!stale || building.isBusy() || !view.isVisible())
            return;
        stale = false;
        building.start([this, shown = rows, spec = view.spec()](const Progress&) mutable -> Finish {
            ViewChoices choices = settleChoices(shown, spec);
            return [this, scene = buildScene(shown, spec), choices = std::move(choices)] {
                show(scene, choices);
            };
        });
    }

    void show(const SharedScene& scene, const ViewChoices& choices) {
        SharedScene before = figure->scene();
        figure->setScene(scene);
        if (pendingZoom && !stale)
            figure->zoomTo(std::exchange(pendingZoom, {})->value_or(scene->fitted()));
        destroyInBackground([before = std::move(before)] {});
        controls->offer(choices);
        emit view.sceneShown();
        build();
    }

    // `row` is one of the figure's, which has more than the table where it shows earlier runs.
    void pinLabel(std::size_t row, std::optional<QPointF> offset) const {
        const Row& pinned = figure->scene()->rows->at(row);
        controls->pinLabel(rowKeyOf(pinned),
                           offset ? std::optional(PinnedLabel{facetValueOf(pinned, Facet::Layer),
                                                              offset->x(), offset->y()})
                                  : std::nullopt);
    }

    // The figure may still show the rows from before the latest change.
    void selectFromFigure(std::vector<std::size_t> clicked) {
        const SharedRows& shown = figure->scene()->rows;
        std::erase_if(clicked, [&](std::size_t row) {
            return row >= rows->size() ||
                   (shown != rows &&
                    (row >= shown->size() || (*shown)[row].workload != (*rows)[row].workload));
        });
        select(clicked);
        emit view.selectionChanged(clicked);
    }
};

PlotView::PlotView(ViewKind kind, QWidget* parent)
    : QWidget(parent), m_state(new State{*this, new ViewControls(kind, this), nullptr}) {
    setObjectName(toQt(nameOf(kind)));
    auto* row = m_state->toolRow = new QHBoxLayout;
    row->setContentsMargins(8, 4, 4, 4);
    row->setSpacing(2);
    row->addWidget(m_state->controls);
    row->addStretch(1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(row);
    QToolButton* back =
        addViewButton(*row, "back", "Back", "Return to the previous zoom (Backspace)");
    QToolButton* fit = addViewButton(*row, "fit", "Fit",
                                     "Show everything (Home).\nThe wheel zooms, dragging pans, "
                                     "and Shift-dragging zooms to a box.");
    QToolButton* caption = addViewButton(*row, "caption", "Caption", {});
    QToolButton* save = addViewButton(*row, "export", "Export…",
                                      "Save or copy this figure, or the numbers behind it");
    Figure* shown = m_state->figure = new Figure(this);
    shown->setAccessibleName(QString("%1 plot").arg(title()));
    column->addWidget(shown, 1);
    setFocusProxy(shown);

    const auto updateButtons = [=] {
        back->setEnabled(shown->canGoBack());
        fit->setEnabled(shown->viewport() != shown->scene()->fitted());
        save->setEnabled(!shown->scene()->isEmpty());
        caption->setEnabled(save->isEnabled());
    };
    updateButtons();
    connect(shown, &Figure::viewportChanged, this, updateButtons);
    connect(this, &PlotView::sceneShown, caption, [=] {
        caption->setToolTip("<p><b>Click to copy:</b> " + escaped(captionOf(*shown->scene())) +
                            "</p>");
    });
    connect(caption, &QToolButton::clicked, this, [this, shown] {
        QGuiApplication::clipboard()->setText(toQt(captionOf(*shown->scene())));
        emit captionCopied();
    });
    connect(shown, &Figure::labelMoved, this,
            [this](std::size_t labelled, QPointF offset) { m_state->pinLabel(labelled, offset); });
    connect(back, &QToolButton::clicked, shown, &Figure::back);
    connect(fit, &QToolButton::clicked, shown, &Figure::fit);
    connect(save, &QToolButton::clicked, this, &PlotView::openExportDialog);
    connect(shown, &Figure::workloadRequested, this, &PlotView::workloadRequested);
    connect(shown, &Figure::selectionChanged, this,
            [this](const std::vector<std::size_t>& rows) { m_state->selectFromFigure(rows); });
    connect(&m_state->building, &LatestTask::failed, this,
            [this](const QString& error) { m_state->show(hintScene(error.toStdString()), {}); });
    connect(m_state->controls, &ViewControls::changed, this, [this] { m_state->invalidate(); });
    connect(m_state->controls, &ViewControls::subjectChosen, this,
            [this](const std::optional<Workload>& workload) {
                m_state->chosenSubject.emplace(workload);
            });
}

PlotView::~PlotView() = default;

ViewKind PlotView::kind() const {
    return m_state->controls->spec().view;
}

QString PlotView::title() const {
    return toQt(viewOf(kind()).title);
}

QString PlotView::description() const {
    return toQt(viewOf(kind()).description);
}

void PlotView::setRows(SharedRows rows, FigureSpec context) {
    m_state->rows = rows ? std::move(rows) : std::make_shared<const std::vector<Row>>();
    m_state->context = std::move(context);
    const std::optional<Workload> chosen = m_state->chosenSubject.value_or(std::nullopt);
    if (chosen &&
        std::ranges::find(*m_state->rows, *chosen, &Row::workload) == m_state->rows->end())
        m_state->chosenSubject.reset();
    m_state->invalidate();
}

void PlotView::setSelection(const std::vector<std::size_t>& rows) {
    m_state->select(rows);
    m_state->figure->setSelection(rows);
}

void PlotView::setTheme(Theme theme) {
    m_state->figure->setTheme(theme);
}

SavedView PlotView::saved() const {
    const Figure& shown = *m_state->figure;
    const bool isZoomed = !shown.scene()->isEmpty() && shown.viewport() != shown.scene()->fitted();
    return {spec(), m_state->pendingZoom.value_or(isZoomed ? std::optional(shown.viewport())
                                                           : std::nullopt)};
}

void PlotView::restore(const SavedView& view) {
    m_state->chosenSubject.reset();
    if (view.spec.subject != m_state->subject())
        m_state->chosenSubject.emplace(view.spec.subject);
    m_state->pendingZoom.emplace(view.viewport);
    m_state->controls->restore(view.spec);
}

bool PlotView::isLabelPinned(std::size_t row) const {
    return m_state->controls->spec().pinnedLabels.contains(
        rowKeyOf(figure()->scene()->rows->at(row)));
}

void PlotView::setLabelPinned(std::size_t row, bool pinned) {
    constexpr QPointF usualOffset(50, 26);
    const std::optional<QRectF> label = figure()->boundsOfLabel(row);
    const std::optional<QPoint> point = figure()->positionOfRow(row);
    m_state->pinLabel(
        row, !pinned ? std::nullopt
                     : std::optional(label && point ? label->center() - *point : usualOffset));
}

Figure* PlotView::figure() const {
    return m_state->figure;
}

FigureSpec PlotView::spec() const {
    FigureSpec spec = SavedView{m_state->controls->spec()}.appliedTo(m_state->context);
    spec.filter = m_state->context.filter;
    spec.baselineRun = m_state->context.baselineRun;
    spec.subject = m_state->subject();
    return spec;
}

bool PlotView::isBusy() const {
    return m_state->stale || m_state->building.isBusy();
}

void PlotView::addControl(QWidget* control) {
    constexpr int stretch = 100;
    m_state->toolRow->insertWidget(1, control, stretch);
}

void PlotView::openExportDialog() {
    exportFigure(*m_state->figure, this, [this](const QString& path) { emit exported(path); });
}

void PlotView::copyToClipboard() {
    const Figure& shown = *m_state->figure;
    copyFigureToClipboard(shown.scene(), {.viewport = shown.viewport()});
}

void PlotView::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    if (m_state->stale)
        m_state->invalidate();
}

std::vector<PlotView*> createPlotViews(QWidget* parent) {
    std::vector<PlotView*> views;
    for (const ViewKind kind : allViews())
        views.push_back(new PlotView(kind, parent));
    return views;
}

} // namespace rafter::gui
