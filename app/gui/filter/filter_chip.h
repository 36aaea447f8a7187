#pragma once

#include "app/gui/common/check_list_button.h"
#include "app/gui/common/theme.h"
#include "app/gui/document/row_store.h"

namespace rafter::gui {

// The control for one facet of the filter. Its object name is deviceChip and so on. It is visible
// only if there is something to choose.
class FilterChip : public CheckListButton {
public:
    FilterChip(RowStore& rows, Facet facet);

protected:
    void changeEvent(QEvent* event) override;

private:
    void listValues();
    void showChoice();
    void choose(const QStringList& ticked);

    RowStore& m_rows;
    Facet m_facet;
    std::vector<CheckItem> m_values;
    Theme m_theme = currentTheme(); // the theme that it was coloured for
};

} // namespace rafter::gui
