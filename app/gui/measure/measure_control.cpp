#include "app/gui/measure/measure_control.h"

#include "app/gui/common/check_list_button.h"
#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "app/gui/measure/target_settings.h"
#include "app/gui/measure/targets_dialog.h"
#include "app/gui/measure/upkeep.h"
#include "core/device/device_identity.h"
#include "core/service/time_left.h"

#include <QMenu>
#include <QSettings>
#include <utility>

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

Notice noticeOf(const MeasuredRun& measured, const MeasureOrder& order) {
    const QString device = toQt(measured.device.name).left(80);
    const bool stopped = measured.ending == MeasuredRun::Ending::Interrupted;
    if (measured.lacksNewRoofs && order.remeasuresRoofs)
        return {.tone = Tone::Warning,
                .text = device + " was too busy for its roofs to be measured."};
    if (measured.run.results.empty()) {
        return {.tone = Tone::Good,
                .text = stopped                 ? "Stopped before the first result."
                        : order.remeasuresRoofs ? "Measured the roofs of " + device + "."
                                                : "Nothing is missing on " + device + "."};
    }
    std::map<QString, std::size_t> counts;
    QStringList warnings;
    QStringList problems;
    for (const auto& result : measured.run.results) {
        if (result->isOnlyBaseline)
            continue;
        ++counts[result->status != Status::Ok ? toQt(nameOf(result->status))
                 : !result->hasCleanTime()    ? "disturbed"
                 : result->verified           ? ""
                                              : "measured but not verified"];
        if (!result->warnings.empty())
            warnings << toQt(result->warnings.front());
        if (result->status != Status::Ok)
            problems << toQt(nameOf(result->status) + ": " + result->message);
    }
    QStringList parts;
    for (const auto& [outcome, count] : counts)
        parts << (outcome.isEmpty() ? counted(count, "case") + " measured and verified"
                                    : QString::number(count) + ' ' + outcome);
    QString text = QString(stopped ? "Stopped. " : "") + "Run " +
                   QString::number(measured.run.info.id) + ": " + parts.join(", ") + " on " +
                   device + ".";
    if (!warnings.isEmpty())
        text += ' ' + counted(warnings.size(), "time") +
                " came with a warning, such as: " + warnings.front();
    if (!problems.isEmpty())
        text += " First " + problems.front();
    problems.removeDuplicates();
    constexpr int mostProblems = 200;
    const bool allWell = warnings.isEmpty() && counts.size() == 1 && counts.contains("");
    return {.tone = allWell ? Tone::Good : Tone::Warning,
            .text = text,
            .details = problems.mid(0, mostProblems)};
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
    m_needSelection << starter("measure.selected", "Measure &Selected", "Ctrl+F5", Scope::Selected);
    starter("measure.shown", "Measure What the &Filter Shows", "", Scope::Shown);
    starter("measure.missing", "Measure What Is &Missing", "Shift+F5", Scope::Missing);
    m_starters << addCommand(menu, "measure.trace", "Measure and &Trace…", {}, [this] {
        const Scope scope = m_bench.rows.selection().empty() ? Scope::All : Scope::Selected;
        chooseNewFile(m_bench.window,
                      scope == Scope::All ? "Trace All Workloads" : "Trace the Selection",
                      "Chrome trace (*.json)", "trace.json",
                      [this, scope](const std::filesystem::path& path) { measure(scope, path); });
    });
    m_starters << addCommand(menu, "measure.race", "Race Pro&viders…", {}, [this] {
        askForProviders(m_bench.window, [this](const Names& providers) { race(providers); });
    });
    m_needSelection << m_starters.back();
    menu->addSeparator();
    starter("measure.roofs", "Measure the &Roofs", "", Scope::Roofs);
    m_starters << addCommand(menu, "measure.calibrate", "Cal&ibrate the Estimates (2 min)", {},
                             [this] { startCalibration(m_bench); });
    m_starters << addCommand(menu, "measure.selfTest", "Run the S&elf-Test", {},
                             [this] { startSelfTest(m_bench); });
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
        auto* dialog = new TargetsDialog(m_bench.window, m_bench.environment);
        connect(dialog, &QDialog::accepted, this, &MeasureControl::showTargets);
        dialog->open();
    }));
}

void MeasureControl::measure(Scope scope, const std::filesystem::path& tracePath) {
    MeasureOrder order = orderFor(scope);
    order.options.trace = !tracePath.empty();
    startOnTargets(std::move(order), tracePath);
}

void MeasureControl::race(const Names& providers) {
    MeasureOrder order = orderFor(Scope::Selected);
    std::vector<Workload> shapes = std::exchange(order.shapes.workloads, {});
    for (const Entry& entry : m_bench.document.snapshot()->data.entries) {
        if (order.entries->contains(entry.id))
            shapes.push_back(entry.workload);
    }
    order.entries.reset();
    for (Workload& shape : shapes) {
        for (const std::string& provider : providers) {
            shape.provider = provider;
            if (std::ranges::count(order.shapes.workloads, shape) == 0)
                order.shapes.workloads.push_back(shape);
        }
    }
    startOnTargets(std::move(order));
}

void MeasureControl::startOnTargets(MeasureOrder order, const std::filesystem::path& tracePath) {
    m_bench.banner.dismiss("news");
    m_bench.banner.dismiss("error");
    showTargets();
    // Each target is an order of its own, so that it has its own progress bar and Stop button.
    const std::vector<Target> targets = withTags(chosenTargets());
    for (std::size_t index = 0; index < targets.size(); ++index) {
        order.targets = {targets[index]};
        std::filesystem::path path = tracePath;
        if (order.options.trace && index > 0)
            path.replace_extension(std::to_string(index + 1) + ".json");
        start(shareLarge(MeasureOrder(order)), path, {});
    }
}

MeasureOrder MeasureControl::orderFor(Scope scope) const {
    MeasureOrder order{.everyEntry = scope == Scope::All || scope == Scope::Missing,
                       .resume = scope == Scope::Missing,
                       .remeasuresRoofs = scope == Scope::Roofs};
    const bool picksRows = scope == Scope::Selected || scope == Scope::Shown;
    const RowIndices& picked =
        scope == Scope::Selected ? m_bench.rows.selection() : m_bench.rows.current()->matching;
    if (picksRows) {
        order.entries.emplace();
        for (const std::size_t index : picked)
            order.entries->insert(m_bench.rows.rows()[index].entryId);
        order.entries->erase(0);
    }
    order.options.cache = measureSetting("cache") == "warm" ? CacheMode::Warm : CacheMode::Cold;
    order.options.sustained = measureSetting("mode") == "sustained";
    order.options.deadlineSeconds = measureSetting("deadlineSeconds").toDouble();

    // Imported shapes are measured when they are selected, or are all that there is.
    const bool onlyImports = m_bench.document.snapshot()->data.entries.empty();
    if (scope == Scope::Roofs || (!picksRows && !onlyImports))
        return order;
    for (const std::size_t index : picked) {
        const Row& row = m_bench.rows.rows()[index];
        if (row.entryId == 0 && row.workload.op() != Operation::Kernel &&
            row.workload.op() != Operation::AllReduce)
            order.shapes.workloads.push_back(row.workload);
    }
    return order;
}

void MeasureControl::start(const std::shared_ptr<const MeasureOrder>& order,
                           const std::filesystem::path& tracePath, Consent consent) {
    ++m_running;
    updateActions();
    if (!order->shapes.workloads.empty())
        m_bench.document.undoStack().clear(); // they join the entries behind its back
    const QString name = toQt(order->targets.front().name).left(40);
    m_bench.banner.dismiss("run on " + name);
    const std::vector<Device> shownBefore = m_bench.document.snapshot()->shownDevices();
    m_bench.jobs.start(name, [=, this](const JobControl& control) -> Finish {
        Notice notice;
        QStringList notes;
        auto measured = std::make_shared<MeasuredRun>();
        bool lacksWorker = false;
        QString question;
        Context context = m_bench.context(control);
        context.session = [this](const SessionChange& change) {
            m_bench.document.changeAndWait(change);
        };
        context.onNote = [&, show = context.onNote](const std::string& text) {
            notes << toQt(text);
            show(text);
        };
        context.mayCopyWorker = [&](const std::string&) {
            lacksWorker = !consent.copiesWorker;
            return consent.copiesWorker;
        };
        context.mayTakeLong = [&](std::size_t cases, double seconds, const Device& device) {
            if (!consent.takesLong)
                question = "Measuring " + counted(cases, "case") + " on " +
                           toQt(device.name).left(80) + " would take about " +
                           toQt(roughDuration(seconds)) + '.';
            return consent.takesLong;
        };
        try {
            control.report(0, "starting the worker");
            MeasureOutcome outcome = rafter::measure(*order, context);
            notice = noticeOf(outcome.runs.front(), *order);
            if (!outcome.runs.front().traces.empty() && outcome.writeTrace(tracePath) > 0)
                notice.text += " The trace is in " + pathText(tracePath) + ".";
            *measured = std::move(outcome.runs.front());
        } catch (const Cancelled&) {
            notice = noticeOf({.ending = MeasuredRun::Ending::Interrupted}, *order);
        } catch (const std::exception& error) {
            measured->problem = error.what();
        }
        m_bench.document.catchUp();
        if (!measured->problem.empty())
            notice = {.tone = Tone::Bad,
                      .text = name + ": " + toQt(measured->problem),
                      .details = notice.details};
        notes.removeDuplicates();
        notice.details = notes + notice.details;
        notice.topic = "run on " + name;
        return [=, this]() mutable {
            --m_running;
            updateActions();
            notice.offers = nextSteps(*measured);
            if (lacksWorker)
                notice.offers = {{"Copy the Worker There", [=, this] {
                                      start(order, tracePath, {true, consent.takesLong});
                                  }}};
            if (!question.isEmpty()) {
                notice = {Tone::Warning,
                          question,
                          {},
                          {{"Measure Anyway",
                            [=, this] { start(order, tracePath, {consent.copiesWorker, true}); }}},
                          notice.topic};
                const RowSet& set = *m_bench.rows.current();
                if (order->everyEntry && set.matching.size() < set.rows->size())
                    notice.offers.push_back(
                        m_bench.offer("Only What the Filter Shows", "measure.shown"));
            }
            m_bench.document.afterChanges([=, this]() mutable {
                noteHiddenDevices(shownBefore, notice);
                m_bench.banner.post(notice);
            });
        };
    });
}

// A device that the user never chose gives way to the first one that is measured.
void MeasureControl::noteHiddenDevices(const std::vector<Device>& before, Notice& notice) const {
    const Names& shown = m_bench.document.snapshot()->data.shownDeviceIds;
    for (const Device& device : before) {
        if (std::ranges::count(shown, device.id) > 0)
            continue;
        const QString name = toQt(shortName(device));
        notice.text += ' ' + name + " was only a default, and is no longer shown.";
        notice.offers.push_back({"Show " + menuText(name), [bench = m_bench, device] {
                                     std::vector<Device> devices =
                                         bench.document.snapshot()->shownDevices();
                                     if (!deviceWithId(devices, device.id))
                                         devices.push_back(device);
                                     bench.document.showDevices(std::move(devices));
                                 }});
    }
}

std::vector<Offer> MeasureControl::nextSteps(const MeasuredRun& measured) const {
    if (std::ranges::none_of(measured.run.results,
                             [](const auto& result) { return result->timing.has_value(); }))
        return {};
    if (measured.ending != MeasuredRun::Ending::Done)
        return {m_bench.offer("Measure the Rest", "measure.missing")};
    const bool repeated =
        std::ranges::any_of(m_bench.document.snapshot()->data.runs, [&](const Run& run) {
            return run.info.id < measured.run.info.id && run.info.deviceId == measured.device.id;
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
        action->setEnabled(m_running == 0 && (!m_needSelection.contains(action) ||
                                              !m_bench.rows.selection().empty()));
    m_stop->setEnabled(m_running > 0);
    m_bench.rows.setSparing(m_running > 0);
}

} // namespace rafter::gui
