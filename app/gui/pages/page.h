#pragma once

#include "app/gui/workbench.h"

class QHBoxLayout;
class QVBoxLayout;

namespace rafter::gui {

// A tab that is not one of the plot views: a row of controls over content that is worked out in the
// background, and only while it can be seen.
class Page : public QWidget {
public:
    virtual void exportView() = 0;
    virtual void copyView() = 0;
    bool isBusy() const { return m_task.isBusy(); }

protected:
    Page(const Workbench& bench, const QString& name);

    virtual void rebuild() = 0;
    void invalidate();
    void showEvent(QShowEvent* event) override;

    Workbench m_bench;
    QVBoxLayout* m_column;
    QHBoxLayout* m_controls;
    LatestTask m_task;

private:
    bool m_stale = true;
};

} // namespace rafter::gui
