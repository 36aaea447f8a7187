#pragma once

#include "app/gui/common/widgets.h"
#include "app/gui/pages/page.h"
#include "app/gui/pages/section_view.h"
#include "core/observe/report.h"
#include "core/plot/figure.h"

class QTabWidget;

namespace rafter::gui {

// The user's own tensors: their histogram, each observer's range, and each recipe's noise.
class TensorPage : public Page {
public:
    explicit TensorPage(const Workbench& bench);

    void observe(const Paths& files);
    bool showKeptReport();  // the session's; false if it has none
    Figure* figure() const; // null on a table
    void exportView() override;
    void copyView() override;

private:
    SectionView* shownTable() const; // null on a figure
    void rebuild() override;
    void observeAgain();
    void showReport(const TensorReport& report);

    Paths m_files;
    bool m_isObserved = true; // those files, with the words as they were
    int m_request = 0;
    QLabel* m_caption;
    QLineEdit* m_words;
    QTabWidget* m_parts;
    Figure* m_histogram;
    Figure* m_channels;
    SectionView* m_observers;
    SectionView* m_recipes;
};

} // namespace rafter::gui
