#pragma once

#include "core/io/read/measurements.h"
#include "core/network/shape_list.h"
#include "core/service/context.h"

namespace rafter {

// The services that give rows without measuring any.

// Each name is an id, a driver's name, or a .json file. The session's record of a device is
// preferred to the catalogue's, since it has the roofs that applied when its times were measured.
std::vector<Device> findDevices(const Names& names, const Context& context,
                                const SessionData* session = nullptr);

// Adds the shapes to the session, if there is one, and shows the devices in it.
void addShapes(const ShapeList& shapes, const std::vector<Device>& devices,
               const AnalysisOverrides& overrides, const Context& context);
std::vector<Row> predict(const ShapeList& shapes, const std::vector<Device>& devices,
                         const AnalysisOverrides& overrides, const Context& context);

// Adds what readMeasurements() gave to the session, if there is one.
std::vector<Row> importTimes(const Measurements& imported, const AnalysisOverrides& overrides,
                             const Context& context);

// Throws InputError if there is no such run.
std::vector<Row> rowsOfRun(const SessionData& session, std::int64_t runId,
                           const AnalysisOptions& analysis);
// Hides all other devices and their runs, in this copy of a session.
void showOnly(SessionData& session, const std::vector<Device>& devices);

} // namespace rafter
