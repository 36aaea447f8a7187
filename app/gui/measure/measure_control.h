#pragma once

#include "app/gui/workbench.h"
#include "core/service/measure.h"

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
    enum class Scope { All, Selected, Missing, Roofs };

    void addOptions(QMenu* menu);
    void measure(Scope scope, const std::filesystem::path& tracePath = {});
    MeasureOrder orderFor(Scope scope) const;
    void start(const std::shared_ptr<const MeasureOrder>& order,
               const std::filesystem::path& tracePath, bool mayCopyWorker);
    std::vector<Offer> nextSteps(const MeasuredRun& measured) const;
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
