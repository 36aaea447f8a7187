#pragma once

#include "app/gui/common/theme.h"

#include <QStringList>
#include <QWidget>

#include <functional>
#include <map>

namespace rafter::gui {

struct Offer {
    QString text;
    std::function<void()> run;
};

struct Notice {
    Tone tone = Tone::Accent;
    QString text;
    QStringList details; // folded away at first
    std::vector<Offer> offers;
    QString topic = "news"; // a notice replaces the one before it on the same topic
};

// Messages above the plot, which never take the keyboard focus or block the user.
class Banner : public QWidget {
public:
    Banner();

    void post(const Notice& notice);
    void postError(const QString& text, std::vector<Offer> offers = {});
    void dismiss(const QString& topic);
    void dismissAll();

private:
    std::map<QString, QWidget*> m_strips;
};

} // namespace rafter::gui
