#pragma once

#include "app/gui/table/row_model.h"

namespace rafter::gui {

// The table under the plot. It hides the columns that are empty in every row.
class RowView : public QTableView {
public:
    explicit RowView(const Workbench& bench);

protected:
    void selectionChanged(const QItemSelection& selected,
                          const QItemSelection& deselected) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    bool toggleGroup(int line); // false if the line heads no group
    void showListing();
    void showSelection(bool reveal);

    RowStore& m_store;
    RowModel* m_model;
    std::tuple<std::size_t, std::vector<bool>, bool>
        m_fitted;             // the rows and columns last fitted to
    bool m_following = false; // the store, and not the user, is changing the selection
};

} // namespace rafter::gui
