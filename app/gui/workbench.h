#pragma once

#include "app/gui/common/banner.h"
#include "app/gui/common/jobs.h"
#include "app/gui/document/row_store.h"

namespace rafter::gui {

// What every part of the window works with.
struct Workbench {
    QWidget* window;
    Environment& environment;
    Document& document;
    RowStore& rows;
    Jobs& jobs;
    Banner& banner;

    // A Context for a service that runs on a job's thread. It has no session.
    Context context(const JobControl& control) const;

    // A passing remark in the status bar.
    void remark(const QString& text) const;

    // The action with that object name, such as "measure.all".
    QAction* action(const QString& name) const;
    Offer offer(const QString& text, const QString& actionName) const;
};

} // namespace rafter::gui
