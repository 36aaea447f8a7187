#include "app/gui/pages/view_tabs.h"

#include "app/gui/add/dialogs.h"
#include "app/gui/common/text.h"
#include "app/gui/filter/row_commands.h"
#include "app/gui/pages/advice_page.h"
#include "app/gui/pages/runs_page.h"
#include "app/gui/pages/tensor_page.h"
#include "app/gui/views/plot_view.h"
#include "app/gui/views/serving_question_edit.h"
#include "core/plot/scene.h"

#include <QEvent>
#include <QMenu>
#include <QTabBar>

namespace rafter::gui {

ViewTabs::ViewTabs(const Workbench& bench)
    : m_bench(bench), m_advice(new AdvicePage(bench)), m_runs(new RunsPage(bench)),
      m_tensor(new TensorPage(bench)) {
    identify(this, "views", "Views");
    tabBar()->setAccessibleName("Views");
    setDocumentMode(true);
    m_plots = createPlotViews(this);
    for (PlotView* plot : m_plots) {
        addPlot(plot);
        if (plot->kind() == ViewKind::Time)
            addPage(m_advice, "Advice", "The recipe to use, and what each layer gains by it");
    }
    addPage(m_runs, "Runs", "Every measurement of this session, and the comparison of two");
    addPage(m_tensor, "Tensor",
            "The ranges that observers choose for your own tensors, and what quantizing loses");
    setTabVisible(indexOf(m_tensor), false);
    connectFigure(m_advice->layerMap(), nullptr);
    showTheme();

    connect(&bench.rows, &RowStore::listingChanged, this, &ViewTabs::showRows);
    connect(this, &QTabWidget::currentChanged, this, &ViewTabs::arranged);
    connect(&m_advice->controls(), &AdviceControls::changed, this, &ViewTabs::arranged);
    connect(&bench.rows, &RowStore::selectionChanged, this, [this](const QObject* origin) {
        for (PlotView* plot : m_plots) {
            if (plot != origin)
                plot->setSelection(m_bench.rows.selection());
        }
    });
    connect(&bench.document, &Document::opened, this,
            [this] { setTabVisible(indexOf(m_tensor), m_tensor->showKeptReport()); });
}

void ViewTabs::fillMenu(QMenu* menu) {
    for (int index = 0; index < indexOf(m_tensor); ++index) {
        addCommand(menu, "view." + tabText(index), tabText(index),
                   {index < 9 ? "Ctrl+" + QString::number(index + 1) : QString()}, [this, index] {
                       setCurrentIndex(index);
                       if (Figure* figure = currentFigure())
                           figure->setFocus();
                   });
    }
    menu->addSeparator();
    const auto onFigure = [this](void (Figure::*step)()) {
        return [this, step] {
            if (Figure* figure = currentFigure())
                (figure->*step)();
        };
    };
    addCommand(menu, "view.fit", "Zoom to &Fit", {"Ctrl+0"}, onFigure(&Figure::fit));
    addCommand(menu, "view.back", "Zoom &Back", QKeySequence::Back, onFigure(&Figure::back));
}

void ViewTabs::observe(const Paths& tensors) {
    m_tensor->observe(tensors);
    setTabVisible(indexOf(m_tensor), true);
    setCurrentWidget(m_tensor);
}

void ViewTabs::exportView() {
    if (auto* plot = qobject_cast<PlotView*>(currentWidget()))
        plot->openExportDialog();
    else
        static_cast<Page*>(currentWidget())->exportView();
}

void ViewTabs::copyView() {
    if (auto* plot = qobject_cast<PlotView*>(currentWidget()))
        plot->copyToClipboard();
    else
        static_cast<Page*>(currentWidget())->copyView();
    m_bench.remark("Copied the " + tabText(currentIndex()) + " view");
}

PlotView* ViewTabs::currentPlot() const {
    return qobject_cast<PlotView*>(currentWidget());
}

void ViewTabs::showPage(const QString& name) {
    for (int index = 0; index < count(); ++index) {
        if (widget(index)->objectName() == name && isTabVisible(index))
            setCurrentIndex(index);
    }
}

std::vector<FigureSpec> ViewTabs::figureSpecs() const {
    std::vector<FigureSpec> specs;
    specs.reserve(m_plots.size());
    for (const PlotView* plot : m_plots)
        specs.push_back(plot->spec());
    return specs;
}

bool ViewTabs::isBusy() const {
    if (const auto* plot = qobject_cast<PlotView*>(currentWidget()))
        return plot->isVisible() && plot->isBusy();
    return static_cast<Page*>(currentWidget())->isBusy();
}

void ViewTabs::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        showTheme();
    QTabWidget::changeEvent(event);
}

void ViewTabs::addPlot(PlotView* plot) {
    addPage(plot, plot->title(), plot->description());
    if (viewOf(plot->kind()).offers(View::Question))
        addServingQuestionEdit(m_bench, *plot);
    connectFigure(plot->figure(), plot);
    connect(plot->figure(), &Figure::viewportChanged, this, &ViewTabs::arranged);
    connect(plot, &PlotView::captionCopied, this, [this] { m_bench.remark("Copied the caption"); });
    connect(plot, &PlotView::selectionChanged, this,
            [this, plot](const RowIndices& rows) { m_bench.rows.select(rows, plot); });
    connect(plot, &PlotView::workloadRequested, this, [this](const Workload& workload) {
        // The shape was picked from the example's own plot, so it joins the example.
        m_bench.document.change([](Session& session) { keepExample(session); });
        addAndRemark(m_bench, shareLarge(std::vector{workload}), Repeats::Skip);
    });
    connect(plot, &PlotView::exported, this, [this](const QString& path) {
        m_bench.banner.post({.tone = Tone::Good, .text = "Wrote " + path});
    });
}

void ViewTabs::addPage(QWidget* page, const QString& title, const QString& description) {
    setTabToolTip(addTab(page, title), description);
}

void ViewTabs::connectFigure(Figure* figure, PlotView* plot) {
    connect(figure, &Figure::legendClicked, this, &ViewTabs::followLegend);
    connect(
        figure, &Figure::menuRequested, this,
        [this, plot](std::optional<std::size_t> row, QPoint at) { showRowMenu(plot, row, at); });
}

void ViewTabs::followLegend(const FacetValue& key, bool alone) {
    m_bench.rows.changeListing([&](Listing& listing) {
        FacetChoice& choice = listing.filter[key.facet];
        alone ? choice.isolate(key.value) : choice.toggle(key.value);
    });
}

void ViewTabs::showRowMenu(PlotView* plot, std::optional<std::size_t> row, QPoint at) {
    auto* menu = new QMenu(this);
    menu->setObjectName("pointMenu");
    menu->setAttribute(Qt::WA_DeleteOnClose);
    if (row && plot && viewOf(plot->kind()).offers(View::Points)) {
        const bool isPinned = plot->isLabelPinned(*row);
        addCommand(menu, "point.pinLabel", isPinned ? "U&npin Its Label" : "Pi&n Its Label", {},
                   [plot, row, isPinned, scene = plot->figure()->scene()] {
                       if (scene->rows == plot->figure()->scene()->rows)
                           plot->setLabelPinned(*row, !isPinned);
                   });
    }
    // A point of an earlier run has no row to act on.
    const bool hasRow = row && *row < m_bench.rows.rows().size();
    for (const QString& name :
         hasRow ? rowActionNames() : QStringList{"view.fit", "export.view", "export.copy"})
        name.isEmpty() ? void(menu->addSeparator()) : menu->addAction(m_bench.action(name));
    menu->popup(at);
}

void ViewTabs::showRows() {
    const RowSet& set = *m_bench.rows.current();
    const FigureSpec context = set.figureContext();
    for (PlotView* plot : m_plots) {
        plot->setRows(set.rows, context);
        plot->setSelection(m_bench.rows.selection());
    }
}

void ViewTabs::showTheme() {
    for (PlotView* plot : m_plots)
        plot->setTheme(currentTheme());
    for (const Page* page : QList<const Page*>{m_advice, m_tensor}) {
        for (Figure* figure : page->findChildren<Figure*>())
            figure->setTheme(currentTheme());
    }
}

Figure* ViewTabs::currentFigure() const {
    if (const auto* plot = qobject_cast<PlotView*>(currentWidget()))
        return plot->figure();
    return currentWidget() == m_tensor ? m_tensor->figure() : nullptr;
}

} // namespace rafter::gui
