#include "app/gui/pages/tensor_page.h"

#include "app/gui/common/text.h"
#include "app/gui/measure/target_settings.h"
#include "app/gui/views/export_dialog.h"
#include "app/gui/views/figure_clipboard.h"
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
      m_figure(new Figure), m_observers(new SectionView("observers", "Observers")),
      m_recipes(new SectionView("recipes", "Recipes")) {
    m_caption->setWordWrap(false);
    m_figure->setAccessibleName("Histogram of the tensor");
    m_controls->addWidget(m_caption, 1);
    m_controls->addWidget(m_words, 1);
    m_controls->addWidget(pushButton("observeAgain", "Observe", [this] { rebuild(); }));
    auto* parts = new QTabWidget;
    identify(parts, "tensorParts", "Parts of the tensor's report");
    parts->setDocumentMode(true);
    parts->setTabPosition(QTabWidget::South);
    parts->addTab(m_figure, "Histogram");
    parts->addTab(m_observers, "Observers");
    parts->addTab(m_recipes, "Recipes");
    m_column->addWidget(parts, 1);
    connect(m_words, &QLineEdit::returnPressed, this, &TensorPage::rebuild);
}

void TensorPage::observe(const Paths& files) {
    m_files = files;
    invalidate();
}

SectionView* TensorPage::shownTable() const {
    return m_observers->isVisible() ? m_observers : m_recipes->isVisible() ? m_recipes : nullptr;
}

void TensorPage::exportView() {
    if (SectionView* table = shownTable())
        return table->exportCsv(m_bench.banner);
    exportFigure(*m_figure, this, [this](const QString& path) {
        m_bench.banner.post({.tone = Tone::Good, .text = "Wrote " + path});
    });
}

void TensorPage::copyView() {
    if (const SectionView* table = shownTable())
        table->copy();
    else if (!m_figure->scene()->isEmpty())
        copyFigureToClipboard(m_figure->scene(), {.viewport = m_figure->viewport()});
}

void TensorPage::rebuild() {
    m_bench.banner.dismiss("error");
    m_bench.jobs.start("Observing",
                       [this, files = m_files, words = m_words->text().toStdString(),
                        target = chosenTargets().front(),
                        request = ++m_request](const JobControl& control) -> Finish {
                           const TensorReport report = observeFiles(
                               {files, splitWords(words).words, target}, m_bench.context(control));
                           return [this, report, scene = histogramScene(report), request] {
                               if (request == m_request)
                                   showReport(report, scene);
                           };
                       });
}

void TensorPage::showReport(const TensorReport& report, const SharedScene& scene) {
    const std::size_t others = report.files.size() - 1;
    m_caption->setText(pathText(report.files.front().filename()) +
                       (others > 0 ? " and " + counted(others, "more file") : "") + ": " +
                       counted(report.valueCount, "value"));
    m_figure->setScene(scene);
    m_observers->setSection(sectionOfTable(observerTable(report, OutputFormat::Table)));
    m_recipes->setSection(sectionOfTable(recipeTable(report)));
    m_bench.banner.dismiss("tensor");
    if (!report.notes.empty())
        m_bench.banner.post({.text = toQtList(report.notes).join(' '), .topic = "tensor"});
}

} // namespace rafter::gui
