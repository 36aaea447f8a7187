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
    bool showKeptReport();  // shows the session's stored report; false if none
    Figure* figure() const; // null while a table is shown
    void exportView() override;
    void copyView() override;

private:
    SectionView* shownTable() const; // null while a figure is shown
    void rebuild() override;
    void observeAgain();
    void showReport(const TensorReport& report);

    Paths m_files;
    bool m_isObserved = true; // m_files have been observed with the current words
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
