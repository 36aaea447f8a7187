#pragma once

#include "app/gui/common/check_list_button.h"
#include "app/gui/common/theme.h"
#include "app/gui/document/row_store.h"

namespace rafter::gui {

// One facet of the filter. It is named deviceChip and so on, and shows only where there is a
// choice.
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
    Theme m_theme = currentTheme(); // that its colours are of
};

} // namespace rafter::gui
