#pragma once

#include "app/gui/document/session_store.h"
#include "core/io/read/shapes.h"

#include <QStringList>

// Which layer of which model a workload is, kept in the session's settings for the Advice view.
namespace rafter::gui {

void recordModel(Session& session, const std::string& name, const ShapeList& model);
QStringList recordedModels(const Snapshot& snapshot);

// The session's workloads that are layers of the model; all of them if `name` is empty.
ShapeList recordedModel(const Snapshot& snapshot, const std::string& name);

} // namespace rafter::gui
