#pragma once

#include "app/gui/workbench.h"
#include "core/io/read/formats.h"
#include "core/io/read/measurements.h"

class QDialog;

// Each returns its dialog, not yet shown. It deletes itself when closed.
namespace rafter::gui {

QDialog* formDialog(const Workbench& bench);
QDialog* suiteDialog(const Workbench& bench);
QDialog* shapesDialog(const Workbench& bench, const Source& source, const FileFormat& kind);
QDialog* importDialog(const Workbench& bench, const Source& source, const FileFormat& kind);

// Adds the workloads, and says in the status bar how many were new.
void addAndRemark(const Workbench& bench, const SharedWorkloads& workloads, Repeats repeats);

// For a preview: each layer once, with the first of its shapes.
QStringList layerLines(const std::vector<Workload>& workloads);

} // namespace rafter::gui
