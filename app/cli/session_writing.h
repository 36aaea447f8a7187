#pragma once

#include "app/cli/command.h"
#include "core/io/read/shapes.h"
#include "core/protocol/session_data.h"

namespace rafter {

// For a session, which would otherwise show the workloads against each device's own baseline.
std::vector<Workload> withBaseline(std::vector<Workload> workloads,
                                   const std::optional<Recipe>& baseline);

// The roofs that a session's results were measured under must outlive a prediction made elsewhere.
Device keepingMeasuredRoofs(const Device& device, const SessionData& session);

// If the shapes are a model's, notes its layers in --session, so that advice can add them up.
void recordModelInSession(const ShapeList& shapes, const Arguments& arguments);

// Adds the shapes and devices to --session, if it is given.
void addPredictionsToSession(const ShapeList& shapes, const std::vector<Device>& devices,
                             const Arguments& arguments);

} // namespace rafter
