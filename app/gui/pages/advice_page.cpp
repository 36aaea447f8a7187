#include "app/gui/pages/advice_page.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "app/gui/views/export_dialog.h"
#include "app/gui/views/figure_clipboard.h"
#include "core/plot/scene.h"

#include <QBoxLayout>
#include <QLabel>
#include <QListWidget>
#include <QProgressBar>
#include <QPushButton>
#include <QTabWidget>

namespace rafter::gui {
namespace {

QString figuresHtml(const Headline& headline) {
    const QString muted = "<span style='color:" + toneColour(Tone::Muted).name() + "'>";
    QString cells;
    for (const Headline::Figure& figure : headline.figures)
        cells += "<td style='padding-right:28px; white-space:pre'>" + muted +
                 escaped(figure.title) + "</span><br><span style='font-size:x-large'><b>" +
                 escaped(figure.value) + "</b></span><br>" + muted + escaped(figure.aside) +
                 "</span></td>";
    return cells.isEmpty() ? cells : "<table cellspacing=0><tr>" + cells + "</tr></table>";
}

} // namespace

AdvicePage::AdvicePage(const Workbench& bench)
    : Page(bench, "Advice"), m_asking(new AdviceControls(bench)), m_progress(new QProgressBar),
      m_answer(plainLabel("adviceAnswer")), m_figures(plainLabel("adviceFigures")),
      m_caveat(plainLabel("adviceCaveat")),
      m_split(pushButton("adviceSplit", "Split It",
                         [this] { m_asking->splitFurther(m_outcome->headline.devicesToFit); })),
      m_parts(new QTabWidget), m_map(new Figure), m_serving(new Figure), m_titles(new QListWidget),
      m_view(new SectionView("adviceTable", "Advice")) {
    identify(m_parts, "adviceParts", "Parts of the advice");
    identify(m_map, "layerMap", "Speed-up of each layer");
    identify(m_serving, "adviceServing", "Serving the whole model");
    m_controls->addWidget(m_asking);
    m_column->addWidget(createHeadline());
    m_column->addWidget(m_parts, 1);
    m_parts->setDocumentMode(true);
    m_parts->addTab(m_map, "Layers");
    m_parts->addTab(m_serving, "Whole Model");
    m_parts->addTab(createDetails(), "Tables and Reasons");

    connect(&bench.rows, &RowStore::rowsChanged, this, &AdvicePage::invalidate);
    connect(&bench.rows, &RowStore::listingChanged, this, [this] {
        const FacetChoice& devices = m_bench.rows.current()->listing.filter[Facet::Device];
        if (std::exchange(m_advisedDevices, devices) != devices)
            invalidate();
    });
    connect(m_asking, &AdviceControls::changed, this, &AdvicePage::invalidate);
    connect(m_map, &Figure::selectionChanged, this, [this](const RowIndices& rows) {
        if (m_map->scene()->rows == m_bench.rows.current()->rows)
            m_bench.rows.select(rows);
    });
    connect(&m_task, &LatestTask::progressed, this,
            [this](double fraction) { m_progress->setValue(static_cast<int>(fraction * 100)); });
    connect(&m_task, &LatestTask::failed, this, [this](const QString& message) {
        showOutcome(std::make_shared<Outcome>());
        m_view->setMessage(message);
    });
}

QWidget* AdvicePage::createHeadline() {
    identify(m_progress, "adviceProgress", "Working out the advice");
    m_progress->setFixedSize(120, 10);
    m_progress->setTextVisible(false);
    m_progress->hide();
    m_split->hide();
    QFont large = font();
    large.setBold(true);
    large.setPointSizeF(large.pointSizeF() * 1.25);
    m_answer->setFont(large);
    m_figures->setTextFormat(Qt::RichText);
    m_figures->setWordWrap(false);
    m_caveat->setForegroundRole(QPalette::PlaceholderText);
    auto* card = new QWidget;
    card->setBackgroundRole(QPalette::Base);
    card->setAutoFillBackground(true);
    auto* row = new QHBoxLayout;
    row->addWidget(m_figures);
    row->addWidget(m_split);
    row->addStretch(1);
    row->addWidget(m_progress);
    auto* column = new QVBoxLayout(card);
    column->setContentsMargins(14, 8, 14, 6);
    column->setSpacing(4);
    column->addWidget(m_answer);
    column->addLayout(row);
    column->addWidget(m_caveat);
    return card;
}

QWidget* AdvicePage::createDetails() {
    identify(m_titles, "adviceSections", "Sections of the advice");
    m_titles->setFrameShape(QFrame::NoFrame);
    m_titles->setFixedWidth(fontMetrics().horizontalAdvance('x') * 25);
    m_titles->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_titles->setSpacing(2);
    connect(m_titles, &QListWidget::currentRowChanged, this, [this](int row) {
        if (row < 0)
            return;
        AdviceSection section = m_outcome->sections.at(row);
        section.answer.clear(); // it stands above every section
        m_view->setSection(shareLarge(std::move(section)));
    });
    auto* details = new QWidget;
    auto* row = new QHBoxLayout(details);
    row->setContentsMargins({});
    row->setSpacing(1);
    row->addWidget(m_titles);
    row->addWidget(m_view, 1);
    return details;
}

Figure* AdvicePage::shownFigure() const {
    return qobject_cast<Figure*>(m_parts->currentWidget());
}

void AdvicePage::exportView() {
    if (!shownFigure())
        return m_view->exportCsv(m_bench.banner);
    exportFigure(*shownFigure(), this, [this](const QString& path) {
        m_bench.banner.post({.tone = Tone::Good, .text = "Wrote " + path});
    });
}

void AdvicePage::copyView() {
    if (!shownFigure())
        m_view->copy();
    else if (!shownFigure()->scene()->isEmpty())
        copyFigureToClipboard(shownFigure()->scene(), {});
}

void AdvicePage::rebuild() {
    m_progress->setValue(0);
    m_progress->show();
    m_task.start([this, set = m_bench.rows.current(),
                  asked = m_asking->request()](const Progress& progress) -> Finish {
        AdviceReport report =
            adviseOnSession(set->snapshot->data, *set->rows, set->analysis, asked, progress);
        Outcome outcome{std::move(report.sections), headlineOf(report.advice),
                        layerMapScene(report.advice, set->rows),
                        advisedServingScene(report.advice, set->rows, set->figureContext())};
        return [this, shared = shareLarge(std::move(outcome))] { showOutcome(shared); };
    });
}

void AdvicePage::showOutcome(std::shared_ptr<const Outcome> outcome) {
    const bool hadMap = !m_map->scene()->isEmpty();
    m_outcome = std::move(outcome);
    m_progress->hide();
    for (const auto& [figure, scene] :
         {std::pair(m_map, m_outcome->map), {m_serving, m_outcome->serving}}) {
        figure->setScene(scene);
        m_parts->setTabVisible(m_parts->indexOf(figure),
                               scene && (!scene->isEmpty() || !scene->hint.empty()));
    }
    if (!hadMap && !m_map->scene()->isEmpty())
        m_parts->setCurrentWidget(m_map);
    showHeadline();
    showSections();
}

void AdvicePage::showHeadline() {
    const AdviceSection* summary =
        m_outcome->sections.empty() ? nullptr : &m_outcome->sections.front();
    const bool answers = summary && !summary->answer.empty();
    const std::int64_t factor = m_outcome->headline.devicesToFit;
    m_answer->setText(answers ? toQt(summary->answer) : QString());
    m_figures->setText(figuresHtml(m_outcome->headline));
    m_caveat->setText(answers && !summary->lines.empty() ? toQt(summary->lines.front()).remove('`')
                                                         : QString());
    m_caveat->setToolTip(answers ? plainTip(toQtList(summary->lines).join('\n')) : QString());
    m_split->setText(
        QString("Split It over %1 Devices").arg(factor * m_asking->split().value_or(1)));
    m_split->setVisible(factor > 1 && m_asking->split());
    m_answer->parentWidget()->setVisible(answers);
}

void AdvicePage::showSections() {
    const std::vector<AdviceSection>& sections = m_outcome->sections;
    const QString before = m_titles->currentItem() ? m_titles->currentItem()->text() : QString();
    m_titles->clear();
    int current = 0;
    for (const AdviceSection& section : sections) {
        if (toQt(section.title) == before)
            current = m_titles->count();
        m_titles->addItem(toQt(section.title));
        m_titles->item(m_titles->count() - 1)->setToolTip(plainTip(toQt(section.title)));
    }
    m_titles->setCurrentRow(current);
    m_titles->setVisible(!sections.empty());
    if (sections.empty())
        m_view->setMessage(
            "Advice needs a device, and GEMMs or convolutions. Drop a model's "
            "config.json, its folder, a capture, an ONNX file or a profiler trace on this window.");
}

} // namespace rafter::gui
