#include "app/gui/pages/runs_page.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "app/gui/filter/row_commands.h"
#include "core/base/text.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QListWidget>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScopedValueRollback>

namespace rafter::gui {
namespace {

// A choice in a box is a run's id, or 0 for a whole session; x is 1 in the other session.
QPoint choiceKey(bool other, std::int64_t runId) {
    return {other ? 1 : 0, static_cast<int>(runId)};
}

QString runTitle(const RunInfo& run) {
    const QString device = run.deviceId.empty() ? "" : " on " + toQt(elided(run.deviceId, 24));
    return "Run " + QString::number(run.id) + device;
}

QString runConditions(const RunInfo& run) {
    QStringList lines{(run.kind == RunKind::Imported ? "Imported from " : "Measured on ") +
                      toQt(run.source)};
    for (const auto& [key, value] : run.conditions)
        lines << toQt(key) + ": " + toQt(value);
    return lines.join('\n');
}

} // namespace

RunsPage::RunsPage(const Workbench& bench)
    : Page(bench, "Runs"), m_runs(new QListWidget), m_conditions(new QPlainTextEdit),
      m_notes(new QPlainTextEdit), m_before(new QComboBox), m_after(new QComboBox),
      m_view(new SectionView("comparison", "Comparison")) {
    identify(m_before, "before", "Earlier run");
    identify(m_after, "after", "Later run");
    for (const auto& [text, box] : {std::pair("Compare", m_before), std::pair("with", m_after)}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box->setMinimumContentsLength(14);
        m_controls->addWidget(new QLabel(text));
        m_controls->addWidget(box);
        connect(box, &QComboBox::activated, this, &RunsPage::compare);
    }
    m_controls->addWidget(pushButton("otherSession", "Another Session…", [this] {
        chooseFile(this, "Compare with Another Session",
                   "Rafter sessions (*.rafter);;All files (*)",
                   [this](const std::filesystem::path& path) { compareWithFile(path); });
    }));
    m_controls->addStretch();
    m_controls->addWidget(pushButton("writeReport", "Write the Report…",
                                     [this] { m_bench.action("export.report")->trigger(); }));
    auto* body = new QHBoxLayout;
    body->setSpacing(1);
    body->addWidget(createRunList());
    body->addWidget(m_view, 1);
    m_column->addLayout(body, 1);

    connect(&bench.rows, &RowStore::rowsChanged, this, &RunsPage::noticeChange);
    connect(&bench.document, &Document::opened, this, [this] {
        m_other.reset();
        m_comparison.reset();
        m_runs->clear();
        invalidate();
    });
    connect(&m_task, &LatestTask::failed, m_view, &SectionView::setMessage);
}

QString RunsPage::comparisonTitle() const {
    return m_before->currentText() + " against " + m_after->currentText();
}

QWidget* RunsPage::createRunList() {
    identify(m_runs, "runList", "Runs");
    identify(m_conditions, "runConditions", "Conditions of the run");
    identify(m_notes, "runNotes", "Notes on the run");
    m_runs->setSpacing(2);
    m_runs->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_conditions->setReadOnly(true);
    m_notes->setPlaceholderText("Notes on this run");
    m_notes->setTabChangesFocus(true);
    auto* panel = new QWidget;
    panel->setFixedWidth(fontMetrics().horizontalAdvance('x') * 34);
    auto* column = new QVBoxLayout(panel);
    column->setContentsMargins(4, 0, 4, 2);
    column->setSpacing(4);
    for (QFrame* part : QList<QFrame*>{m_runs, m_conditions, m_notes}) {
        part->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
        column->addWidget(part, part == m_runs ? 3 : 2);
    }
    const auto currentRun = [this] {
        return m_runs->currentItem()->data(Qt::UserRole).toLongLong();
    };
    QPushButton* pin = pushButton("pinRun", "Pin as the Baseline",
                                  [=, this] { togglePinnedRun(m_bench, currentRun()); });
    QPushButton* assign = pushButton("assignDevice", "Choose Its Device…",
                                     [=, this] { askForRunsDevice(m_bench, currentRun()); });
    column->insertWidget(1, pin);
    column->insertWidget(2, assign);
    const auto showButtons = [=, this] {
        const std::vector<Run>& runs = m_bench.document.snapshot()->data.runs;
        const int row = m_runs->currentRow();
        const RunInfo* run = row >= 0 && row < std::ssize(runs) ? &runs[row].info : nullptr;
        pin->setEnabled(run);
        pin->setText(run && run->id == m_bench.rows.listing().baselineRun ? "Unpin the Baseline"
                                                                          : "Pin as the Baseline");
        assign->setVisible(run && run->kind == RunKind::Imported);
    };
    connect(m_runs, &QListWidget::currentRowChanged, this, showButtons);
    connect(&m_bench.rows, &RowStore::listingAsked, this, showButtons);
    connect(m_runs, &QListWidget::currentRowChanged, this, &RunsPage::showRun);
    connect(m_notes, &QPlainTextEdit::textChanged, this, [this] {
        if (!m_showingRun && m_runs->currentItem()) {
            m_bench.document.change([id = m_runs->currentItem()->data(Qt::UserRole).toLongLong(),
                                     notes = m_notes->toPlainText().toStdString()](
                                        Session& session) { setRunNotes(session, id, notes); });
        }
    });
    return panel;
}

// Runs only grow or go, so their size and start tell whether they changed. A whole session's side
// also depends on its workloads, devices and baseline, which is to say on its rows.
void RunsPage::noticeChange() {
    std::vector<std::pair<std::string, std::size_t>> runs;
    for (const Run& run : m_bench.document.snapshot()->data.runs)
        runs.emplace_back(run.info.startedAt + run.info.source + run.info.deviceId,
                          run.results.size());
    const auto isThisSession = [](const QComboBox* box) {
        return box->currentData() == choiceKey(false, 0);
    };
    if (runs == m_knownRuns && !isThisSession(m_before) && !isThisSession(m_after))
        return;
    // An undone import's place in the list may have gone to another run.
    if (runs.size() < m_knownRuns.size())
        m_runs->clear();
    m_knownRuns = std::move(runs);
    m_comparison.reset();
    invalidate();
}

void RunsPage::rebuild() {
    const bool newRun = m_runs->count() != std::ssize(m_bench.document.snapshot()->data.runs);
    listRuns();
    listChoices(newRun);
    compare();
}

void RunsPage::listRuns() {
    const std::vector<Run>& runs = m_bench.document.snapshot()->data.runs;
    if (m_runs->count() > std::ssize(runs))
        m_runs->clear();
    for (int index = 0; index < std::ssize(runs); ++index) {
        const Run& run = runs[index];
        const bool isNew = index == m_runs->count();
        QListWidgetItem* item = isNew ? new QListWidgetItem(m_runs) : m_runs->item(index);
        item->setText(runTitle(run.info) + '\n' + localTime(run.info.startedAt) + ", " +
                      counted(run.caseCount(), "case"));
        item->setData(Qt::UserRole, static_cast<qlonglong>(run.info.id));
        if (isNew && !m_notes->hasFocus())
            m_runs->setCurrentItem(item);
    }
    m_runs->parentWidget()->setVisible(!runs.empty());
}

void RunsPage::listChoices(bool chooseLatest) {
    const std::vector<Run>& runs = m_bench.document.snapshot()->data.runs;
    for (QComboBox* box : {m_before, m_after}) {
        const QVariant chosen = box->currentData();
        box->clear();
        for (const Run& run : runs)
            box->addItem(runTitle(run.info), choiceKey(false, run.info.id));
        box->addItem("This session", choiceKey(false, 0));
        if (m_other) {
            const QString name = pathText(m_other->path.filename());
            box->addItem(name, choiceKey(true, 0));
            for (const Run& run : m_other->data.runs)
                box->addItem(name + ": " + runTitle(run.info), choiceKey(true, run.info.id));
        }
        box->setCurrentIndex(std::max(box->findData(chosen), 0));
    }
    if (chooseLatest && runs.size() > 1) {
        m_before->setCurrentIndex(
            m_before->findData(choiceKey(false, runToCompareWith(runs).info.id)));
        m_after->setCurrentIndex(m_after->findData(choiceKey(false, runs.back().info.id)));
    }
}

void RunsPage::showRun() {
    const Snapshot& snapshot = *m_bench.document.snapshot();
    if (m_runs->currentRow() < 0 || m_runs->currentRow() >= std::ssize(snapshot.data.runs))
        return;
    const RunInfo& run = snapshot.data.runs[m_runs->currentRow()].info;
    const QScopedValueRollback showing(m_showingRun, true);
    m_conditions->setPlainText(runConditions(run));
    m_notes->setPlainText(toQt(run.notes));
    m_notes->setReadOnly(snapshot.readOnly);
}

void RunsPage::compare() {
    m_comparison.reset();
    const std::size_t runCount = m_bench.document.snapshot()->data.runs.size();
    if (m_before->currentIndex() == m_after->currentIndex() || (runCount < 2 && !m_other)) {
        m_task.cancel();
        return m_view->setMessage(
            runCount == 0
                ? "Every measurement and import is kept here as a run. Press F5 to measure."
            : runCount == 1
                ? "Measure again (F5) to have two runs to compare, or choose another session."
                : "Choose two different runs.");
    }
    m_task.start(
        [this, before = choiceOf(m_before), after = choiceOf(m_after)](const Progress&) -> Finish {
            const auto comparison = shareLarge(rafter::compare(before, after, m_bench.environment));
            return [this, comparison, section = shareLarge(comparisonSection(*comparison))] {
                m_comparison = comparison;
                m_view->setSection(section);
            };
        });
}

void RunsPage::compareWithFile(const std::filesystem::path& path) {
    m_bench.jobs.start("Reading", [this, path](const JobControl&) -> Finish {
        return [this, other = shareLarge(Snapshot{{readSession(path), path}})] {
            m_other = other;
            listChoices(false);
            m_before->setCurrentIndex(m_before->findData(choiceKey(true, 0)));
            m_after->setCurrentIndex(m_after->findData(choiceKey(false, 0)));
            compare();
        };
    });
}

ComparedSide RunsPage::choiceOf(const QComboBox* box) const {
    const QPoint key = box->currentData().toPoint();
    const SharedSnapshot& snapshot = key.x() == 1 ? m_other : m_bench.document.snapshot();
    return {{snapshot, &snapshot->data},
            key.y() > 0 ? std::optional<std::int64_t>(key.y()) : std::nullopt};
}

} // namespace rafter::gui
