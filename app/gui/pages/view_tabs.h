#pragma once

#include "app/gui/common/widgets.h"
#include "app/gui/workbench.h"
#include "core/plot/scenes.h"

#include <QTabWidget>

namespace rafter {
class Figure;
} // namespace rafter

namespace rafter::gui {

class PlotView;
class AdvicePage;
class RunsPage;
class TensorPage;

// The plots and the pages, kept in step with the rows, the selection, the filter and the theme.
class ViewTabs : public QTabWidget {
    Q_OBJECT

public:
    explicit ViewTabs(const Workbench& bench);

    void fillMenu(QMenu* menu);
    void observe(const Paths& tensors);
    void exportView();
    void copyView();

    AdvicePage& advice() const { return *m_advice; }
    const RunsPage& runs() const { return *m_runs; }
    std::vector<FigureSpec> figureSpecs() const; // as the plots are set up
    bool isBusy() const;

    const std::vector<PlotView*>& plots() const { return m_plots; }
    PlotView* currentPlot() const;      // null while a page is shown
    void showPage(const QString& name); // by its object name

signals:
    void arranged(); // a tab, a control or a zoom has changed

protected:
    void changeEvent(QEvent* event) override;

private:
    void connectFigure(Figure* figure, PlotView* plot);
    void addPlot(PlotView* plot);
    void addPage(QWidget* page, const QString& title, const QString& description);
    void showRowMenu(PlotView* plot, std::optional<std::size_t> row, QPoint at);
    void followLegend(const FacetValue& key, bool alone);
    void showRows();
    void showTheme();
    Figure* currentFigure() const;

    Workbench m_bench;
    std::vector<PlotView*> m_plots;
    AdvicePage* m_advice;
    RunsPage* m_runs;
    TensorPage* m_tensor;
};

} // namespace rafter::gui
