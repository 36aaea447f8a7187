#pragma once

#include "app/gui/measure/measurement.h"
#include "app/gui/workbench.h"

class QMenu;

namespace rafter::gui {

class CheckListButton;

// The Measure menu: starts a run on each chosen target, and reports how it ended.
class MeasureControl : public QObject {
public:
    explicit MeasureControl(const Workbench& bench);

    void fillMenu(QMenu* menu);
    QWidget* targetPicker() const;

private:
    void addOptions(QMenu* menu);
    void measure(Scope scope, const std::filesystem::path& tracePath = {});
    MeasurePlan planFor(Scope scope) const;
    void start(const MeasurePlan& plan, bool installFirst);
    void conclude(const MeasurePlan& plan, const MeasureOutcome& outcome);
    std::vector<Offer> nextSteps(const MeasureOutcome& outcome) const;
    void showTargets();
    void updateActions();

    Workbench m_bench;
    CheckListButton* m_targets;
    QList<QAction*> m_starters;
    QAction* m_selected = nullptr;
    QAction* m_stop = nullptr;
    int m_running = 0;
};

} // namespace rafter::gui
