#pragma once

#include "app/gui/workbench.h"

#include <QSet>

class QGridLayout;
class QScrollArea;

namespace rafter {
class RowCharts;
} // namespace rafter

namespace rafter::gui {

class Scrubber;

// Explains the first selected row, and edits its workload live.
class Inspector : public QWidget {
public:
    explicit Inspector(const Workbench& bench);

    void refresh();
    void editWords();

protected:
    void changeEvent(QEvent* event) override;

private:
    void showRow(const Row& row);
    void createBody();
    void followLink(const QString& link);
    void showHints(const std::vector<Offer>& hints);
    void showEditors(const Entry* entry);
    void setTitle(const QString& title, const QString& subtitle);
    void applyWords(const SharedWorkloads& workloads);
    void applyScrub();

    Workbench m_bench;
    QLabel* m_title;
    QLabel* m_subtitle;
    WordEdit* m_words;
    Scrubber* m_scrubber;
    QScrollArea* m_scroll;
    QLabel* m_diagnosis;
    QGridLayout* m_hints;
    RowCharts* m_charts;
    QLabel* m_text;
    QSet<QString> m_unfolded;
    std::int64_t m_shownBaselineRun = 0;
    std::int64_t m_entryId = 0;
    int m_gesture = 0;
    std::optional<std::pair<std::string, std::int64_t>> m_waitingScrub;
};

} // namespace rafter::gui
