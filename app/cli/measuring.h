#pragma once

#include "app/cli/command.h"
#include "core/service/measure.h"

namespace rafter {

// --cache, --sustained and --deadline.
std::vector<Option> timingOptions();
MeasureOptions timingFrom(const Arguments& arguments);

// Prints the rows and why a run ended early, and returns the exit status.
int printOutcome(const MeasureOutcome& outcome, std::size_t targetCount,
                 const Arguments& arguments);

} // namespace rafter
