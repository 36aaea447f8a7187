#pragma once

#include "app/cli/command.h"
#include "core/analysis/rows.h"
#include "core/io/read/shapes.h"

namespace rafter {

// The one positional argument, opened for reading.
SessionData sessionFrom(const Arguments& arguments);

// One run's rows. Throws InputError, listing the runs, if there is no such run.
std::vector<Row> rowsOfRun(const SessionData& session, std::int64_t runId,
                           const AnalysisOptions& options = {});

// --run and --device, and the analysis options, applied to a session. Options that are not given
// are as the session keeps them.
std::vector<Option> sessionRowOptions();
std::vector<Row> sessionRowsFrom(SessionData& session, const Arguments& arguments);

// If the shapes are a model's, notes its layers in --session, so that advice can add them up.
void recordModelInSession(const ShapeList& shapes, const Arguments& arguments);

// Adds the shapes and devices to --session, if it is given.
void addPredictionsToSession(const ShapeList& shapes, const std::vector<Device>& devices,
                             const Arguments& arguments);

} // namespace rafter
