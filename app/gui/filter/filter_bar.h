#pragma once

#include "app/gui/workbench.h"

class QCheckBox;
class QLabel;
class QLineEdit;
class QSlider;
class QToolButton;

namespace rafter::gui {

// The one filter of the views and the table: a search, a chip for each facet, and a model's tokens.
class FilterBar : public QWidget {
public:
    explicit FilterBar(const Workbench& bench);

    void focusSearch();

protected:
    bool eventFilter(QObject* search, QEvent* event) override;

private:
    void createSearch();
    void createSlider();
    void showFilter();
    void showOutcome();

    Workbench m_bench;
    QLineEdit* m_search;
    QCheckBox* m_oneStep;
    QSlider* m_slider;
    QLabel* m_tokens;
    QToolButton* m_clear;
};

} // namespace rafter::gui
