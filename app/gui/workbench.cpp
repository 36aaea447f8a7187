#include "app/gui/workbench.h"

#include <QAction>
#include <QMainWindow>
#include <QStatusBar>

namespace rafter::gui {

void Workbench::remark(const QString& text) const {
    static_cast<QMainWindow*>(window)->statusBar()->showMessage(text, 6000);
}

QAction* Workbench::action(const QString& name) const {
    return window->findChild<QAction*>(name);
}

Offer Workbench::offer(const QString& text, const QString& actionName) const {
    return {text, [*this, actionName] { action(actionName)->trigger(); }};
}

} // namespace rafter::gui
