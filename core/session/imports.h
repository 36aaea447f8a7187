#pragma once

#include "core/protocol/measurements.h"
#include "core/protocol/session_data.h"

namespace rafter {

class Session;

// Adds and shows the devices, and adds the workloads and the runs. A device whose id the session
// already gives to other hardware gets a new one. Returns the ids of the runs.
std::vector<std::int64_t> addToSession(Session& session, const Measurements& measurements);

// What the user should know before the import: times that the session already has, and devices that
// it describes differently.
std::vector<std::string> notesOnImport(const SessionData& session,
                                       const Measurements& measurements);

// Returns the session's own record of the device if it has runs on it, and otherwise `given`. A
// prediction must not replace the roofs that applied when those runs were measured. Adds a note if
// the roofs differ.
Device deviceToKeep(const SessionData& session, const Device& given,
                    std::vector<std::string>& notes);

} // namespace rafter
