#include "app/gui/pages/page.h"

#include "app/gui/common/widgets.h"

#include <QBoxLayout>

namespace rafter::gui {

Page::Page(const Workbench& bench, const QString& name)
    : m_bench(bench), m_column(new QVBoxLayout(this)), m_controls(new QHBoxLayout) {
    identify(this, name.toLower(), name);
    m_column->setContentsMargins({});
    m_column->setSpacing(0);
    m_controls->setContentsMargins(8, 4, 8, 4);
    m_controls->setSpacing(6);
    m_column->addLayout(m_controls);
}

void Page::invalidate() {
    m_stale = !isVisible();
    if (isVisible())
        rebuild();
}

void Page::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    if (m_stale)
        invalidate();
}

} // namespace rafter::gui
