#pragma once

#include "app/gui/pages/advice_controls.h"
#include "app/gui/pages/page.h"
#include "app/gui/pages/section_view.h"
#include "core/advice/advice_summary.h"
#include "core/plot/figure.h"

class QLabel;
class QListWidget;
class QPushButton;
class QTabWidget;

namespace rafter::gui {

// The recommendation and its four headline figures, above a map of the layers, the serving plot and
// the tables.
class AdvicePage : public Page {
    Q_OBJECT

public:
    explicit AdvicePage(const Workbench& bench);

    AdviceControls& controls() const { return *m_asking; }
    Figure* layerMap() const { return m_map; }

    void exportView() override;
    void copyView() override;

private:
    struct Outcome {
        std::vector<AdviceSection> sections;
        Headline headline;
        SharedScene map;
        SharedScene serving;
    };

    QWidget* createHeadline();
    QWidget* createDetails();
    void rebuild() override;
    void showOutcome(std::shared_ptr<const Outcome> outcome);
    void showHeadline();
    void showSections();
    Figure* shownFigure() const; // null while the tables are shown

    AdviceControls* m_asking;
    QProgressBar* m_progress;
    QLabel* m_answer;
    QLabel* m_figures;
    QLabel* m_caveat;
    QPushButton* m_split;
    QTabWidget* m_parts;
    Figure* m_map;
    Figure* m_serving;
    QListWidget* m_titles;
    SectionView* m_view;
    FacetChoice m_advisedDevices;
    std::shared_ptr<const Outcome> m_outcome = std::make_shared<Outcome>();
};

} // namespace rafter::gui
