#pragma once

#include "app/cli/command.h"
#include "core/analysis/rows.h"

namespace rafter {

// The one positional argument, opened for reading.
SessionData sessionFrom(const Arguments& arguments);

// --run and --device, and the analysis options, applied to a session. Options that are not given
// are as the session keeps them.
std::vector<Option> sessionRowOptions();
std::vector<Row> sessionRowsFrom(SessionData& session, const Arguments& arguments);

} // namespace rafter
