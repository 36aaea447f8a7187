#pragma once

#include "app/gui/pages/page.h"
#include "app/gui/pages/section_view.h"
#include "core/advice/run_comparison.h"
#include "core/service/compare.h"

class QComboBox;
class QListWidget;

namespace rafter::gui {

// The session's runs with their notes, and a comparison of two runs or sessions.
class RunsPage : public Page {
public:
    explicit RunsPage(const Workbench& bench);

    void exportView() override { m_view->exportCsv(m_bench.banner); }
    void copyView() override { m_view->copy(); }

    // The comparison that is shown. Null if there is none, or if it is out of date.
    const std::shared_ptr<const Comparison>& comparison() const { return m_comparison; }
    QString comparisonTitle() const;

private:
    QWidget* createRunList();
    void noticeChange();
    void rebuild() override;
    void listRuns();
    void listChoices(bool chooseLatest);
    void showRun();
    void compare();
    void compareWithFile(const std::filesystem::path& path);
    ComparedSide choiceOf(const QComboBox* box) const;

    QListWidget* m_runs;
    QPlainTextEdit* m_conditions;
    QPlainTextEdit* m_notes;
    QComboBox* m_before;
    QComboBox* m_after;
    SectionView* m_view;
    std::vector<std::pair<std::string, std::size_t>> m_knownRuns;
    bool m_showingRun = false; // the notes are being filled in, not typed
    SharedSnapshot m_other;
    std::shared_ptr<const Comparison> m_comparison;
};

} // namespace rafter::gui
