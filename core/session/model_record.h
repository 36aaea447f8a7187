#pragma once

#include "core/network/shape_list.h"
#include "core/protocol/session_data.h"

// Which layer of which model a workload is, kept in a session's settings for advice.
namespace rafter {

class Session;

// The key of a model's setting. An empty value means that there is no such model.
std::string modelSetting(const std::string& name);

// Does nothing if the shapes do not come from a model.
void recordModel(Session& session, const ShapeList& model);
Names recordedModels(const SessionData& session);

// The session's workloads that are layers of the model; all of them if `name` is empty.
ShapeList recordedModel(const SessionData& session, const std::string& name);

// Each entry that is a layer of the model, by its id, once for every step that it is in.
using EntryLayer = std::pair<std::int64_t, std::shared_ptr<const ModelLayer>>;
std::vector<EntryLayer> recordedLayers(const SessionData& session, const std::string& name);

// The name of the session's one model if it accounts for every workload, else empty.
std::string soleModelOf(const SessionData& session);

} // namespace rafter
