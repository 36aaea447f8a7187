#include "app/gui/inspector/inspector.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "app/gui/document/word_edits.h"
#include "app/gui/inspector/hints.h"
#include "app/gui/inspector/inspector_text.h"
#include "app/gui/inspector/scrubber.h"
#include "core/analysis/sweep.h"
#include "core/base/text.h"
#include "core/plot/row_charts.h"
#include "core/workload/words.h"

#include <QAction>
#include <QEvent>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>
#include <QScrollBar>
#include <QVBoxLayout>

namespace rafter::gui {

Inspector::Inspector(const Workbench& bench)
    : m_bench(bench), m_title(plainLabel("inspectorTitle")),
      m_subtitle(plainLabel("inspectorSubtitle")), m_words(new WordEdit), m_scrubber(new Scrubber),
      m_scroll(new QScrollArea), m_diagnosis(plainLabel("inspectorDiagnosis")),
      m_hints(new QGridLayout), m_charts(new RowCharts), m_text(plainLabel("inspectorText")) {
    identify(this, "inspector", "Inspector");
    identify(m_words, "inspectorWords", "Words of the selected workload");
    setMinimumWidth(230);
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    QFont large = font();
    large.setBold(true);
    large.setPointSizeF(large.pointSizeF() * 1.2);
    m_title->setFont(large);
    m_subtitle->setForegroundRole(QPalette::PlaceholderText);
    createBody();

    auto* head = new QVBoxLayout;
    head->setContentsMargins(10, 8, 10, 0);
    head->setSpacing(4);
    for (QWidget* part : QList<QWidget*>{m_title, m_subtitle, m_words, m_scrubber})
        head->addWidget(part);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(head);
    column->addWidget(m_scroll, 1);

    connect(&bench.rows, &RowStore::rowsChanged, this, &Inspector::refresh);
    connect(&bench.rows, &RowStore::selectionChanged, this, [this] {
        ++m_gesture;
        m_waitingScrub.reset();
        refresh();
    });
    connect(&bench.rows, &RowStore::listingChanged, this, [this] {
        const std::int64_t pinned = m_bench.rows.current()->listing.baselineRun;
        if (std::exchange(m_shownBaselineRun, pinned) != pinned || m_bench.rows.selection().empty())
            refresh();
    });
    connect(m_words, &WordEdit::understood, this, [this](const SharedWorkloads& workloads) {
        if (workloads->size() == 1) // a list waits for Enter
            applyWords(workloads);
    });
    connect(m_words, &WordEdit::submitted, this, [this](const SharedWorkloads& workloads) {
        applyWords(workloads);
        m_words->setModified(false);
        ++m_gesture;
    });
    connect(m_scrubber, &Scrubber::gestureStarted, this, [this] { ++m_gesture; });
    connect(m_scrubber, &Scrubber::scrubbed, this,
            [this](const std::string& key, std::int64_t value) {
                m_waitingScrub.emplace(key, value);
                applyScrub();
            });
    connect(&bench.document, &Document::changed, this, &Inspector::applyScrub);
}

void Inspector::createBody() {
    auto* body = new QWidget;
    body->setBackgroundRole(QPalette::Base);
    auto* column = new QVBoxLayout(body);
    column->setContentsMargins(10, 8, 10, 8);
    column->setSpacing(2);
    column->addWidget(m_diagnosis);
    column->addLayout(m_hints);
    column->addWidget(m_charts);
    column->addWidget(m_text);
    column->addStretch(1);
    m_hints->setSpacing(4);
    for (QLabel* label : {m_diagnosis, m_text}) {
        label->setTextFormat(Qt::RichText);
        label->setTextInteractionFlags(Qt::TextBrowserInteraction);
        label->setMinimumWidth(1); // a long word must not widen the page
        connect(label, &QLabel::linkActivated, this, &Inspector::followLink, Qt::QueuedConnection);
    }
    identify(m_scroll, "inspectorBody", "Explanation");
    m_scroll->setWidget(body);
    m_scroll->setWidgetResizable(true);
    m_scroll->setFrameShape(QFrame::NoFrame);
    m_scroll->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

void Inspector::followLink(const QString& link) {
    if (QAction* action = m_bench.action(link))
        return action->trigger();
    if (const QString title = link.section(':', 1); !m_unfolded.remove(title))
        m_unfolded.insert(title);
    refresh();
}

void Inspector::showHints(const std::vector<Offer>& hints) {
    while (const std::unique_ptr<QLayoutItem> item{m_hints->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater(); // it may be the one that is being clicked
    }
    for (const Offer& hint : hints) {
        const int place = m_hints->count();
        QPushButton* button =
            pushButton("hint" + QString::number(place), menuText(hint.text), hint.run);
        button->setMinimumWidth(1);
        m_hints->addWidget(button, place, 0);
        button->show();
    }
}

void Inspector::refresh() {
    const RowSet& set = *m_bench.rows.current();
    if (!m_bench.rows.selection().empty())
        return showRow((*set.rows)[m_bench.rows.selection().front()]);
    const SessionData& session = set.snapshot->data;
    const QString example = toQt(elided(set.snapshot->data.setting(setting::example), 60));
    const QString name = set.snapshot->untitled ? "Untitled" : pathText(set.snapshot->path.stem());
    setTitle(example.isEmpty() ? name : example, counted(session.entries.size(), "workload") +
                                                     ", " + counted(session.runs.size(), "run"));
    showEditors(nullptr);
    showHints({});
    m_diagnosis->hide();
    m_charts->hide();
    m_text->setText(overviewHtml(m_bench));
}

void Inspector::editWords() {
    m_words->setFocus();
}

void Inspector::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange && isVisible())
        refresh();
    QWidget::changeEvent(event);
}

void Inspector::showRow(const Row& row) {
    QString subtitle =
        toQt(row.workload.recipe ? row.workload.recipe->label() : nameOf(row.workload.op()));
    if (row.device)
        subtitle += " on " + toQt(elided(row.device->name, 60));
    if (const std::size_t others = m_bench.rows.selection().size() - 1; others > 0)
        subtitle += ", and " + counted(others, "more row");
    setTitle(toQt(elided(labelOf(row.workload), 70)), subtitle);
    m_title->setToolTip(plainTip(toQt(row.workload.name)));

    if (row.entryId != m_entryId)
        m_scroll->verticalScrollBar()->setValue(0);
    showEditors(m_bench.document.entry(row.entryId));
    m_diagnosis->setText(diagnosisHtml(row));
    m_diagnosis->show();
    showHints(hintsFor(m_bench, row));
    m_charts->showRow(row, currentTheme());
    m_charts->show();
    m_text->setText(detailsHtml(row, againstRunHtml(row, *m_bench.rows.current()), m_unfolded));
}

void Inspector::showEditors(const Entry* entry) {
    const bool typing = entry && entry->id == m_entryId && m_words->isModified() &&
                        window()->focusWidget() == m_words;
    m_entryId = entry ? entry->id : 0;
    m_words->setVisible(entry);
    if (!entry)
        return m_scrubber->hide();
    if (!typing)
        m_words->setWords(toQt(wordsWithoutName(entry->workload)));
    if (!m_waitingScrub && !m_bench.document.isBusy())
        m_scrubber->setWorkload(entry->workload);
}

void Inspector::setTitle(const QString& title, const QString& subtitle) {
    m_title->setText(title);
    m_title->setToolTip({});
    m_subtitle->setText(subtitle);
}

void Inspector::applyWords(const SharedWorkloads& workloads) {
    const Entry* entry = m_bench.document.entry(m_entryId);
    const bool unchanged = entry && !m_bench.document.isBusy() && workloads->size() == 1 &&
                           keepingName(*workloads, entry->workload).front() == entry->workload;
    if (!entry || unchanged)
        return;
    m_bench.document.rewriteEntries(
        "Change Shape", {m_entryId},
        [workloads](const Workload& old) { return keepingName(*workloads, old); }, m_gesture);
}

// The slider moves faster than a disk commits, so only its latest value is written.
void Inspector::applyScrub() {
    if (!m_waitingScrub || m_bench.document.isBusy())
        return;
    const auto vary = [scrub = *std::exchange(m_waitingScrub, {})](const Workload& workload) {
        if (std::ranges::count(dimensionsOf(workload), scrub.first) == 0)
            return std::vector{workload};
        return std::vector{withDimension(workload, scrub.first, scrub.second).value_or(workload)};
    };
    m_bench.document.rewriteEntries("Change Shape", m_bench.rows.selectedEntries(), vary,
                                    m_gesture);
}

} // namespace rafter::gui
