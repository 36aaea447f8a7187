#include "app/gui/pages/tensor_page.h"

#include "app/gui/common/text.h"
#include "app/gui/measure/target_settings.h"
#include "app/gui/views/export_dialog.h"
#include "app/gui/views/figure_clipboard.h"
#include "core/observe/report_json.h"
#include "core/observe/tables.h"
#include "core/plot/scene.h"
#include "core/service/observe.h"

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTabWidget>

namespace rafter::gui {
namespace {

SharedSection sectionOfTable(const Table& table) {
    AdviceSection section{.columns = table.columns};
    for (std::size_t index = 0; index < table.recordCount; ++index) {
        std::vector<std::string>& record = section.records.emplace_back();
        for (const Cell& cell : table.record(index))
            record.push_back(cellText(cell).toStdString());
    }
    return std::make_shared<AdviceSection>(std::move(section));
}

} // namespace

TensorPage::TensorPage(const Workbench& bench)
    : Page(bench, "Tensor"), m_caption(plainLabel("tensorCaption")),
      m_words(lineEdit("tensorWords", "Observer words", "scheme=symmetric qtype=qint8 axis=-1")),
      m_parts(new QTabWidget), m_histogram(new Figure), m_channels(new Figure),
      m_observers(new SectionView("observers", "Observers")),
      m_recipes(new SectionView("recipes", "Recipes")) {
    m_caption->setWordWrap(false);
    identify(m_histogram, "histogram", "Histogram of the tensor");
    identify(m_channels, "channels", "Range of each channel");
    m_controls->addWidget(m_caption, 1);
    m_controls->addWidget(m_words, 1);
    m_controls->addWidget(pushButton("observeAgain", "Observe", [this] { observeAgain(); }));
    identify(m_parts, "tensorParts", "Parts of the tensor's report");
    m_parts->setDocumentMode(true);
    m_parts->addTab(m_histogram, "Histogram");
    m_parts->addTab(m_channels, "Channels");
    m_parts->addTab(m_observers, "Observers");
    m_parts->addTab(m_recipes, "Recipes");
    m_column->addWidget(m_parts, 1);
    connect(m_words, &QLineEdit::returnPressed, this, &TensorPage::observeAgain);
}

void TensorPage::observe(const Paths& files) {
    m_files = files;
    m_isObserved = false;
    invalidate();
}

bool TensorPage::showKeptReport() {
    ++m_request;
    m_isObserved = true;
    const SessionData& session = m_bench.document.snapshot()->data;
    if (session.setting(setting::tensor).empty())
        return false;
    try {
        const TensorReport report = tensorReportFromText(session.setting(setting::tensor));
        m_files = report.files;
        m_words->setText(toQt(session.setting(setting::tensorWords)));
        showReport(report);
        return true;
    } catch (const InputError& error) {
        m_bench.banner.postError(error.what());
        return false;
    }
}

Figure* TensorPage::figure() const {
    return qobject_cast<Figure*>(m_parts->currentWidget());
}

SectionView* TensorPage::shownTable() const {
    return m_observers->isVisible() ? m_observers : m_recipes->isVisible() ? m_recipes : nullptr;
}

void TensorPage::exportView() {
    if (SectionView* table = shownTable())
        return table->exportCsv(m_bench.banner);
    exportFigure(*figure(), this, [this](const QString& path) {
        m_bench.banner.post({.tone = Tone::Good, .text = "Wrote " + path});
    });
}

void TensorPage::copyView() {
    if (const SectionView* table = shownTable())
        table->copy();
    else if (!figure()->scene()->isEmpty())
        copyFigureToClipboard(figure()->scene(), {.viewport = figure()->viewport()});
}

void TensorPage::rebuild() {
    if (!m_isObserved)
        observeAgain();
}

void TensorPage::observeAgain() {
    m_isObserved = true;
    m_bench.banner.dismiss("error");
    m_bench.jobs.start("Observing",
                       [this, files = m_files, words = m_words->text().toStdString(),
                        target = chosenTargets().front(),
                        request = ++m_request](const JobControl& control) -> Finish {
                           const TensorReport report = observeFiles(
                               {files, splitWords(words).words, target}, m_bench.context(control));
                           return [this, report, words, text = tensorReportText(report), request] {
                               if (request != m_request)
                                   return;
                               m_bench.document.keep(setting::tensor, text);
                               m_bench.document.keep(setting::tensorWords, words);
                               showReport(report);
                               m_bench.banner.dismiss("tensor");
                               if (!report.notes.empty())
                                   m_bench.banner.post({.text = toQtList(report.notes).join(' '),
                                                        .topic = "tensor"});
                           };
                       });
}

void TensorPage::showReport(const TensorReport& report) {
    const std::size_t others = report.files.size() - 1;
    m_caption->setText(pathText(report.files.front().filename()) +
                       (others > 0 ? " and " + counted(others, "more file") : "") + ": " +
                       counted(report.valueCount, "value"));
    m_histogram->setScene(histogramScene(report));
    m_channels->setScene(channelsScene(report));
    m_observers->setSection(sectionOfTable(observerTable(report, OutputFormat::Table)));
    m_recipes->setSection(sectionOfTable(recipeTable(report)));
}

} // namespace rafter::gui
