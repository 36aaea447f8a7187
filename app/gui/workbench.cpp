#include "app/gui/workbench.h"

#include "app/gui/common/text.h"

#include <QAction>
#include <QMainWindow>
#include <QStatusBar>

namespace rafter::gui {

Context Workbench::context(const JobControl& control) const {
    return {environment,
            {},
            control.stop,
            [&control](const std::string& text) { control.report(0, toQt(text)); },
            [&control](double fraction, const std::string& label) {
                control.report(fraction, toQt(label));
            }};
}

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
