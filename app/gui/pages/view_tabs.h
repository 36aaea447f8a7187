#pragma once

#include "app/gui/common/widgets.h"
#include "app/gui/workbench.h"

#include <QTabWidget>

namespace rafter {
class Figure;
} // namespace rafter

namespace rafter::gui {

class PlotView;
class AdvicePage;
class RunsPage;
class TensorPage;

// The plots and the pages, kept in step with the rows, the selection, the search and the theme.
class ViewTabs : public QTabWidget {
public:
    explicit ViewTabs(const Workbench& bench);

    void fillMenu(QMenu* menu);
    void observe(const Paths& tensors);
    void exportView();
    void copyView();
    void findRows();

    AdvicePage& advice() const { return *m_advice; }
    const RunsPage& runs() const { return *m_runs; }
    std::vector<FigureSpec> figureSpecs() const; // as the plots are set up, without the search
    bool isBusy() const;

    void saveControls() const;

protected:
    void changeEvent(QEvent* event) override;

private:
    void addPlot(PlotView* plot);
    void addPage(QWidget* page, const QString& title, const QString& description);
    void createSearch();
    void showRows();
    void showTheme();
    Figure* currentFigure() const;

    Workbench m_bench;
    std::vector<PlotView*> m_plots;
    AdvicePage* m_advice;
    RunsPage* m_runs;
    TensorPage* m_tensor;
    QLineEdit* m_search = nullptr;
};

} // namespace rafter::gui
