#pragma once

#include "core/plot/figure.h"
#include "core/plot/saved_view.h"

namespace rafter::gui {

// A figure under its one row of controls. It builds its scene on a worker thread, and only while it
// is visible, so every setter is cheap.
class PlotView : public QWidget {
    Q_OBJECT

public:
    explicit PlotView(ViewKind kind, QWidget* parent = nullptr);
    ~PlotView() override;

    ViewKind kind() const;
    QString title() const;       // for its tab: "Roofline"
    QString description() const; // for the tab's tooltip

    // `context` has what all views share: analysis, devices, filter, session and pinned run.
    void setRows(SharedRows rows, FigureSpec context = {});

    // Indices into the latest rows. Emits nothing. Payoff, sweep and breakdown follow the first.
    void setSelection(const std::vector<std::size_t>& rows);
    void setTheme(Theme theme);

    // The controls and the zoom, with the filter that they go with.
    SavedView saved() const;
    void restore(const SavedView& view);

    bool isLabelPinned(std::size_t row) const;
    void setLabelPinned(std::size_t row, bool pinned); // pins it where it is now

    Figure* figure() const; // for fit(), back(), and positions in tests
    FigureSpec spec() const;
    bool isBusy() const; // the figure is not yet up to date

    void addControl(QWidget* control); // which takes the free room above the figure
    void openExportDialog();
    void copyToClipboard();

signals:
    void sceneShown();
    void captionCopied();
    void selectionChanged(const std::vector<std::size_t>& rows);
    void workloadRequested(const rafter::Workload& workload);
    void exported(const QString& path);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

// One view of each kind, in the order of their tabs.
std::vector<PlotView*> createPlotViews(QWidget* parent);

} // namespace rafter::gui
