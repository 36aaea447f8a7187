#include "app/gui/pages/section_view.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "core/base/files.h"

#include <QApplication>
#include <QClipboard>
#include <QPlainTextEdit>
#include <QVBoxLayout>

#include <sstream>

namespace rafter::gui {
namespace {

constexpr int sentenceMargin = 8;
constexpr std::size_t mostSentences = 1000;

Table recordsOrSentences(const AdviceSection& section) {
    if (!section.records.empty())
        return tableOf(section);
    std::vector<std::vector<Cell>> records;
    records.reserve(section.lines.size());
    for (const std::string& line : section.sentences())
        records.push_back({line});
    return tableOf({{section.title}}, std::move(records));
}

} // namespace

SectionView::SectionView(const QString& name, const QString& accessibleName)
    : m_sentences(new QPlainTextEdit), m_table(new TextGrid(name, accessibleName)) {
    identify(m_sentences, name + "Text", accessibleName + ", in words");
    m_sentences->setReadOnly(true);
    m_sentences->setFrameShape(QFrame::NoFrame);
    m_sentences->document()->setDocumentMargin(sentenceMargin);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(m_sentences);
    column->addWidget(m_table);
}

void SectionView::setSection(const SharedSection& section) {
    const std::vector<std::string> lines = section->sentences();
    QStringList shown =
        toQtList({lines.begin(), lines.begin() + std::min(lines.size(), mostSentences)});
    if (lines.size() > mostSentences)
        shown << "File > Export View has " + counted(lines.size() - mostSentences, "more line") +
                     ".";
    m_sentences->setPlainText(shown.join(section->records.empty() ? "\n\n" : "\n"));
    if (!section->answer.empty()) {
        QTextCursor answer(m_sentences->document());
        answer.select(QTextCursor::BlockUnderCursor);
        QTextCharFormat bold;
        bold.setFontWeight(QFont::Bold);
        answer.mergeCharFormat(bold);
    }
    m_sentences->setVisible(!lines.empty() || section->records.empty());
    m_table->setVisible(!section->records.empty());
    m_table->setSection(section);
    fitSentences();
}

void SectionView::setMessage(const QString& text) {
    setSection(std::make_shared<AdviceSection>(AdviceSection{.lines = {text.toStdString()}}));
}

void SectionView::exportCsv(Banner& banner) {
    chooseNewFile(this, "Export Table", "CSV (*.csv)", m_table->objectName() + ".csv",
                  [this, &banner](const std::filesystem::path& path) {
                      try {
                          std::ostringstream text;
                          writeTable(text, recordsOrSentences(m_table->section()),
                                     OutputFormat::Csv);
                          writeFileAtomically(path, text.str());
                          banner.post({.tone = Tone::Good, .text = "Wrote " + pathText(path)});
                      } catch (const std::exception& error) {
                          banner.postError(error.what());
                      }
                  });
}

void SectionView::copy() const {
    QApplication::clipboard()->setText(tabSeparated(recordsOrSentences(m_table->section())));
}

void SectionView::resizeEvent(QResizeEvent* event) {
    QWidget::resizeEvent(event);
    fitSentences();
}

void SectionView::fitSentences() {
    if (m_table->isHidden())
        return m_sentences->setMaximumHeight(QWIDGETSIZE_MAX);
    const QRect room(0, 0, width() - 2 * sentenceMargin - 2, 0);
    const QRect needed =
        fontMetrics().boundingRect(room, Qt::TextWordWrap, m_sentences->toPlainText().left(2000));
    m_sentences->setMaximumHeight(std::min(needed.height() + 2 * sentenceMargin + 4, height() / 3));
}

} // namespace rafter::gui
