#pragma once

#include "app/gui/common/widgets.h"
#include "app/gui/pages/page.h"
#include "app/gui/pages/section_view.h"
#include "core/observe/report.h"
#include "core/plot/figure.h"

namespace rafter::gui {

// The user's own tensors: their histogram, each observer's range, and each recipe's noise.
class TensorPage : public Page {
public:
    explicit TensorPage(const Workbench& bench);

    void observe(const Paths& files);
    Figure* figure() const { return m_figure; }
    void exportView() override;
    void copyView() override;

private:
    SectionView* shownTable() const; // null on the histogram
    void rebuild() override;
    void showReport(const TensorReport& report, const SharedScene& scene);

    Paths m_files;
    int m_request = 0;
    QLabel* m_caption;
    QLineEdit* m_words;
    Figure* m_figure;
    SectionView* m_observers;
    SectionView* m_recipes;
};

} // namespace rafter::gui
