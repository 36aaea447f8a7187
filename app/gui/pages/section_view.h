#pragma once

#include "app/gui/common/banner.h"
#include "app/gui/common/text_grid.h"

class QPlainTextEdit;

namespace rafter::gui {

// A section's sentences above its table. Either is hidden where it is empty.
class SectionView : public QWidget {
public:
    SectionView(const QString& name, const QString& accessibleName);

    void setSection(const SharedSection& section);
    void setMessage(const QString& text);

    void exportCsv(Banner& banner);
    void copy() const;

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitSentences();

    QPlainTextEdit* m_sentences;
    TextGrid* m_table;
};

} // namespace rafter::gui
