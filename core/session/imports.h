#pragma once

#include "core/protocol/measurements.h"
#include "core/session/session.h"

namespace rafter {

// Adds and shows the devices, and adds the workloads and the runs. A device whose id the session
// already gives to other hardware gets a new one. Returns the ids of the runs.
std::vector<std::int64_t> addToSession(Session& session, const Measurements& measurements);

} // namespace rafter
