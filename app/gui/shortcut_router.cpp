#include "app/gui/shortcut_router.h"

#include "app/gui/pages/page.h"

#include <QApplication>
#include <QKeyEvent>

namespace rafter::gui {
namespace {

bool isOnPage(const QObject* object) {
    while (object && !dynamic_cast<const Page*>(object))
        object = object->parent();
    return object != nullptr;
}

} // namespace

ShortcutRouter::ShortcutRouter(QObject* parent) : QObject(parent) {
    QApplication::instance()->installEventFilter(this);
}

bool ShortcutRouter::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() != QEvent::ShortcutOverride)
        return false;
    const auto& key = static_cast<QKeyEvent&>(*event);
    // On X11, text fields take these as Emacs does, and Export, Suite and Devices would seem dead.
    if (key.modifiers() == Qt::ControlModifier &&
        (key.key() == Qt::Key_E || key.key() == Qt::Key_U || key.key() == Qt::Key_K)) {
        event->ignore();
        return true;
    }
    // In a list of runs or of advice, Delete must not remove the table's workloads.
    if (isOnPage(watched) &&
        (key.matches(QKeySequence::Delete) || key.matches(QKeySequence::Cut))) {
        event->accept();
        return true;
    }
    return false;
}

} // namespace rafter::gui
