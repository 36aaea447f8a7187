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
    enum class Scope { All, Selected, Shown, Missing, Roofs };
    // What the user has agreed to already.
    struct Consent {
        bool copiesWorker = false;
        bool takesLong = false;
    };

    void addOptions(QMenu* menu);
    void measure(Scope scope, const std::filesystem::path& tracePath = {});
    MeasureOrder orderFor(Scope scope) const;
    void start(const std::shared_ptr<const MeasureOrder>& order,
               const std::filesystem::path& tracePath, Consent consent);
    void startOnTargets(MeasureOrder order, const std::filesystem::path& tracePath = {});
    void race(const Names& providers);
    void noteHiddenDevices(const std::vector<Device>& before, Notice& notice) const;
    std::vector<Offer> nextSteps(const MeasuredRun& measured) const;
    void showTargets();
    void updateActions();

    Workbench m_bench;
    CheckListButton* m_targets;
    QList<QAction*> m_starters;
    QList<QAction*> m_needSelection;
    QAction* m_stop = nullptr;
    int m_running = 0;
};

} // namespace rafter::gui
