#pragma once

#include <QObject>

namespace rafter::gui {

// Settles who gets a key that both the focused widget and a menu could use.
class ShortcutRouter : public QObject {
public:
    explicit ShortcutRouter(QObject* parent);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
};

} // namespace rafter::gui
