#include "app/gui/measure/measure_control.h"

#include "app/gui/common/check_list_button.h"
#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "app/gui/measure/target_settings.h"
#include "app/gui/measure/targets_dialog.h"
#include "core/runner/install.h"

#include <QMenu>
#include <QSettings>

namespace rafter::gui {
namespace {

QString measureSetting(const QString& key) {
    return QSettings().value("measure/" + key).toString();
}

void addMeasureSetting(QMenu* menu, const QString& key, const std::vector<Choice>& choices) {
    menu->addSeparator();
    addChoices(
        menu, "measure." + key, choices, [key] { return measureSetting(key); },
        [key](const QString& value) { QSettings().setValue("measure/" + key, value); });
}

QString outcomeText(const MeasurePlan& plan, const MeasureOutcome& outcome) {
    const QString device = toQt(outcome.device.name).left(80);
    if (outcome.counts.empty() && outcome.stopped)
        return "Stopped before the first result.";
    if (plan.scope == Scope::Roofs)
        return "Measured the roofs of " + device + ".";
    if (outcome.counts.empty())
        return "Nothing is missing on " + device + ".";
    QString text = QString(outcome.stopped ? "Stopped. " : "") + "Run " +
                   QString::number(outcome.runId) + ": ";
    QStringList parts;
    for (const auto& [status, count] : outcome.counts) {
        parts << (status == Status::Ok ? counted(count, "case") + " measured and verified"
                                       : QString::number(count) + ' ' + toQt(nameOf(status)));
    }
    text += parts.join(", ") + " on " + device + ". ";
    if (outcome.warnedCount > 0)
        text += counted(outcome.warnedCount, "time") +
                " came with a warning, such as: " + outcome.firstWarning + ' ';
    text += outcome.firstProblem;
    return plan.tracePath.empty() ? text
                                  : text + " The trace is in " + pathText(plan.tracePath) + ".";
}

} // namespace

MeasureControl::MeasureControl(const Workbench& bench)
    : m_bench(bench), m_targets(new CheckListButton("targets", "target")) {
    m_targets->setIcon(icon(Glyph::Server));
    m_targets->setToolTip("Where to measure. Several targets run at once");
    connect(m_targets, &CheckListButton::chosenChanged, this, chooseTargets);
    showTargets();
}

void MeasureControl::fillMenu(QMenu* menu) {
    const auto starter = [&](const QString& name, const QString& text, const char* keys,
                             Scope scope) {
        m_starters << addCommand(menu, name, text, {keys}, [this, scope] { measure(scope); });
        return m_starters.back();
    };
    QAction* all = starter("measure.all", "Measure &All", "F5", Scope::All);
    all->setIcon(icon(Glyph::Play, Tone::Good));
    all->setIconText("Measure");
    all->setToolTip("Measure every workload (F5)");
    m_selected = starter("measure.selected", "Measure &Selected", "Ctrl+F5", Scope::Selected);
    starter("measure.missing", "Measure What Is &Missing", "Shift+F5", Scope::Missing);
    m_starters << addCommand(menu, "measure.trace", "Measure and &Trace…", {}, [this] {
        const Scope scope = m_bench.rows.selection().empty() ? Scope::All : Scope::Selected;
        chooseNewFile(m_bench.window,
                      scope == Scope::All ? "Trace All Workloads" : "Trace the Selection",
                      "Chrome trace (*.json)", "trace.json",
                      [this, scope](const std::filesystem::path& path) { measure(scope, path); });
    });
    starter("measure.roofs", "Measure the &Roofs", "", Scope::Roofs);
    m_stop =
        addCommand(menu, "measure.stop", "St&op", {"Ctrl+."}, [this] { m_bench.jobs.stopAll(); });
    m_stop->setIcon(icon(Glyph::Stop, Tone::Bad));
    m_stop->setToolTip("Stop, and keep the results so far (Ctrl+.)");
    addOptions(menu);
    connect(&m_bench.rows, &RowStore::selectionChanged, this, &MeasureControl::updateActions);
    connect(&m_bench.rows, &RowStore::rowsChanged, this, &MeasureControl::updateActions);
    updateActions();
}

QWidget* MeasureControl::targetPicker() const {
    return m_targets;
}

void MeasureControl::addOptions(QMenu* menu) {
    addMeasureSetting(menu, "cache", {{"", "&Cold Cache"}, {"warm", "&Warm Cache"}});
    addMeasureSetting(menu, "mode", {{"", "Short &Bursts"}, {"sustained", "Sustained &Load"}});
    addMeasureSetting(
        menu, "deadlineSeconds",
        {{"0.02", "Sample &Quickly"}, {"", "Sample &Normally"}, {"2", "Sample &Patiently"}});
    menu->addSeparator();
    m_targets->addFooter(addCommand(menu, "measure.targets", "Edit Tar&gets…", {}, [this] {
        auto* dialog = new TargetsDialog(m_bench.window);
        connect(dialog, &QDialog::accepted, this, &MeasureControl::showTargets);
        dialog->open();
    }));
}

void MeasureControl::measure(Scope scope, const std::filesystem::path& tracePath) {
    MeasurePlan plan = planFor(scope);
    plan.options.trace = !tracePath.empty();
    m_bench.banner.dismiss("news");
    m_bench.banner.dismiss("error");
    showTargets();
    const std::vector<Target> targets = withTags(chosenTargets());
    for (std::size_t index = 0; index < targets.size(); ++index) {
        plan.target = targets[index];
        plan.tracePath = tracePath;
        if (plan.options.trace && index > 0)
            plan.tracePath.replace_extension(std::to_string(index + 1) + ".json");
        start(plan, false);
    }
}

MeasurePlan MeasureControl::planFor(Scope scope) const {
    MeasurePlan plan{.scope = scope, .selected = m_bench.rows.selectedEntries()};
    plan.options.cache = measureSetting("cache") == "warm" ? CacheMode::Warm : CacheMode::Cold;
    plan.options.sustained = measureSetting("mode") == "sustained";
    plan.options.deadlineSeconds = measureSetting("deadlineSeconds").toDouble();

    // Imported shapes are measured when they are selected, or are all that there is.
    const bool onlyImports = m_bench.document.snapshot()->data.entries.empty();
    if (scope == Scope::Roofs || (scope != Scope::Selected && !onlyImports))
        return plan;
    std::vector<Workload> imported;
    for (const std::size_t index :
         scope == Scope::Selected ? m_bench.rows.selection() : m_bench.rows.current()->listed) {
        const Row& row = m_bench.rows.rows()[index];
        if (row.entryId == 0 && row.workload.op() != Operation::Kernel)
            imported.push_back(row.workload);
    }
    if (!imported.empty())
        plan.imported = shareLarge(std::move(imported));
    return plan;
}

void MeasureControl::start(const MeasurePlan& plan, bool installFirst) {
    ++m_running;
    updateActions();
    if (plan.imported)
        m_bench.document.undoStack().clear(); // they join the entries behind its back
    const QString name = toQt(plan.target.name).left(40);
    m_bench.banner.dismiss("run on " + name);
    m_bench.jobs.start(name, [this, plan, installFirst](const JobControl& control) -> Finish {
        MeasureOutcome outcome;
        try {
            if (installFirst) {
                installWorker(plan.target, control.stop,
                              [&](const std::string& text) { control.report(0, toQt(text)); });
            }
            control.report(0, "starting the worker");
            outcome = measureIntoSession(plan, m_bench.document, control);
        } catch (const std::exception& error) {
            outcome.stopped = control.stop.stop_requested();
            outcome.error = outcome.stopped ? "" : error.what();
        }
        return [this, plan, outcome] { conclude(plan, outcome); };
    });
}

void MeasureControl::conclude(const MeasurePlan& plan, const MeasureOutcome& outcome) {
    --m_running;
    updateActions();
    const QString name = toQt(plan.target.name).left(40);
    Notice notice{.tone = outcome.firstProblem.isEmpty() && outcome.warnedCount == 0
                              ? Tone::Good
                              : Tone::Warning,
                  .text = outcomeText(plan, outcome).trimmed(),
                  .details = outcome.notes,
                  .offers = nextSteps(outcome),
                  .topic = "run on " + name};
    if (!outcome.error.isEmpty()) {
        notice.tone = Tone::Bad;
        notice.text = name + ": " + outcome.error;
    }
    if (outcome.workerMissing && canInstallWorker(plan.target))
        notice.offers = {{"Copy the Worker There", [this, plan] { start(plan, true); }}};
    m_bench.banner.post(notice);
}

std::vector<Offer> MeasureControl::nextSteps(const MeasureOutcome& outcome) const {
    if (!outcome.counts.contains(Status::Ok))
        return {};
    if (outcome.stopped || !outcome.error.isEmpty())
        return {m_bench.offer("Measure the Rest", "measure.missing")};
    const std::vector<Run>& runs = m_bench.document.snapshot()->data.runs;
    const bool repeated = std::ranges::any_of(runs, [&](const Run& run) {
        return run.info.id < outcome.runId && run.info.deviceId == outcome.device.id;
    });
    if (repeated)
        return {m_bench.offer("Compare with the Run Before", "view.Runs")};
    return {m_bench.offer("What Is Furthest Below Its Roof?", "edit.selectFurthest")};
}

void MeasureControl::showTargets() {
    std::vector<CheckItem> items;
    for (Target target : savedTargets()) {
        const QString name = toQt(std::exchange(target.name, {}));
        items.push_back(
            {name, name, toQt(target.via.empty() ? target.on : describeTarget(target))});
    }
    QStringList names;
    for (const Target& target : chosenTargets())
        names << toQt(target.name);
    m_targets->setItems(std::move(items));
    m_targets->setChosen(names);
}

void MeasureControl::updateActions() {
    for (QAction* action : m_starters)
        action->setEnabled(m_running == 0 &&
                           (action != m_selected || !m_bench.rows.selection().empty()));
    m_stop->setEnabled(m_running > 0);
    m_bench.rows.setSparing(m_running > 0);
}

} // namespace rafter::gui
