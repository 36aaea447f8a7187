#pragma once

#include "app/gui/workbench.h"

#include <QSet>

// The inspector's rich text. Links name the actions that they trigger, or "fold:TITLE".
namespace rafter::gui {

QString diagnosisHtml(const Row& row);
QString detailsHtml(const Row& row, const QString& againstPinned, const QSet<QString>& unfolded);
// Compares the row with the pinned run, if that run timed the same case.
QString againstRunHtml(const Row& row, const RowSet& set);
QString overviewHtml(const Workbench& bench); // while nothing is selected

} // namespace rafter::gui
