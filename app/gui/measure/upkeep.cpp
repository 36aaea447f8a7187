#include "app/gui/measure/upkeep.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "app/gui/measure/target_settings.h"
#include "core/base/files.h"
#include "core/base/units.h"
#include "core/service/calibrate.h"
#include "core/service/self_test.h"

#include <QCheckBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLabel>
#include <QPushButton>
#include <QVBoxLayout>

namespace rafter::gui {
namespace {

constexpr double calibrationSeconds = 120;

Notice calibrationNotice(const DeviceTimes& times, const CalibrationOutcome& outcome) {
    std::vector<Scored> all;
    for (const FitReport& report : outcome.reports)
        all.insert(all.end(), report.scored.begin(), report.scored.end());
    return {.tone = times.brokenCount > 0 ? Tone::Warning : Tone::Good,
            .text = "Calibrated " + toQt(times.device.name).left(80) + " on " +
                    counted(all.size(), "time") +
                    ". On layers that were left out, its estimates err by a median of " +
                    toQt(formatPercent(heldOutErrorOf(all).medianError)) + '.' +
                    (times.brokenCount > 0 ? ' ' + counted(times.brokenCount, "case") + " failed."
                                           : ""),
            .details = toQtList(outcome.notes)};
}

} // namespace

void startCalibration(const Workbench& bench) {
    bench.jobs.start(
        "Calibrating, for two minutes",
        [bench, target = chosenTargets().front()](const JobControl& control) -> Finish {
            const Context context = bench.context(control);
            const DeviceTimes times = timesOnTarget(target, {}, calibrationSeconds, context);
            return [bench, notice = calibrationNotice(times, calibrate(times, {}, context))] {
                bench.rows.refresh();
                bench.banner.post(notice);
            };
        });
}

void startSelfTest(const Workbench& bench) {
    bench.jobs.start(
        "Self-test",
        [bench, target = chosenTargets().front()](const JobControl& control) -> Finish {
            const SelfTest test = runSelfTest(target, bench.context(control));
            const auto save = [bench, report = test.report()] {
                chooseNewFile(bench.window, "Save the Self-Test's Report", "Text (*.txt)",
                              "rafter-self-test.txt",
                              [bench, report](const std::filesystem::path& path) {
                                  bench.jobs.start("Saving", [=](const JobControl&) -> Finish {
                                      writeFileAtomically(path, report);
                                      return [=] { bench.remark("Wrote " + pathText(path)); };
                                  });
                              });
            };
            Notice notice{test.passed() ? Tone::Good : Tone::Bad,
                          toQt(test.summary()),
                          toQtList(test.notes),
                          {{"Save the Report…", save}}};
            for (const SelfTestCheck& check : test.checks)
                notice.details << toQt(check.kind + ": " + nameOf(check.outcome) + ' ' +
                                       check.result.message);
            return [bench, notice] { bench.banner.post(notice); };
        });
}

void askForProviders(QWidget* parent, const std::function<void(const Names& providers)>& race) {
    auto* dialog = new QDialog(parent);
    dialog->setObjectName("raceDialog");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Race Providers");
    auto* column = new QVBoxLayout(dialog);
    column->addWidget(new QLabel("Time the selected workloads in turns with the kernels of:"));
    std::vector<std::pair<std::string, QCheckBox*>> boxes;
    for (const auto& [name, text] : {std::pair("", "Rafter's own worker"),
                                     {"torch", "torch: PyTorch's eager operators"},
                                     {"torch-compile", "torch-compile: the same, compiled"},
                                     {"torchao", "torchao"}}) {
        auto* box = new QCheckBox(text);
        box->setObjectName(QString("provider.") + name);
        box->setChecked(boxes.size() < 2);
        column->addWidget(boxes.emplace_back(name, box).second);
    }
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setText("Race");
    buttons->button(QDialogButtonBox::Ok)->setObjectName("race");
    column->addWidget(buttons);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, dialog, [boxes, race] {
        Names providers;
        for (const auto& [name, box] : boxes) {
            if (box->isChecked())
                providers.push_back(name);
        }
        if (!providers.empty())
            race(providers);
    });
    dialog->open();
}

} // namespace rafter::gui
