#pragma once

#include "app/gui/pages/view_tabs.h"

#include <QJsonObject>

namespace rafter::gui {

// Stores the window's state in the session, and restores it when the session is opened.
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
    // The state to restore once the rows of a newly opened session are ready.
    std::optional<QJsonObject> m_waiting;
    QJsonObject m_kept;
    int m_tabWhenOpened = 0;
    QTimer m_delay;
};

} // namespace rafter::gui
