#pragma once

#include "app/gui/pages/view_tabs.h"

#include <QJsonObject>

namespace rafter::gui {

// Keeps in the session how the window shows it, and shows it so again when it is opened.
class WindowMemory : public QObject {
public:
    WindowMemory(const Workbench& bench, ViewTabs& views);

    void keepNow();

private:
    QJsonObject state() const;
    void restoreListing();
    void restoreViews();

    Workbench m_bench;
    ViewTabs& m_views;
    std::optional<QJsonObject> m_waiting; // for the rows of the session that has just been opened
    QJsonObject m_kept;
    int m_tabWhenOpened = 0;
    QTimer m_delay;
};

} // namespace rafter::gui
