#include "app/gui/workbench.h"

#include <QAction>
#include <QStatusBar>

namespace rafter::gui {

void Workbench::remark(const QString& text) const {
    window->findChild<QStatusBar*>()->showMessage(text, 6000);
}

QAction* Workbench::action(const QString& name) const {
    return window->findChild<QAction*>(name);
}

Offer Workbench::offer(const QString& text, const QString& actionName) const {
    return {text, [*this, actionName] { action(actionName)->trigger(); }};
}

} // namespace rafter::gui
