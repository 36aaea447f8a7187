#pragma once

#include "core/plot/report.h"

#include <QObject>
#include <QString>

namespace rafter {

// Writes the HTML report without blocking the interface. `done` gets an empty string or the error,
// on the GUI thread, unless `context` has been destroyed by then.
void writeReportInBackground(ReportInput input, const std::filesystem::path& path, QObject* context,
                             std::function<void(const QString& error)> done);

} // namespace rafter
