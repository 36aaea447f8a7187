#pragma once

#include "app/cli/command.h"
#include "core/runner/measure.h"

namespace rafter {

// WHERE: --on, --via and --worker.
std::vector<Option> targetOptions();
bool namesTarget(const Arguments& arguments);
std::vector<Target> targetsFrom(const Arguments& arguments); // each --via and --on adds one
Target targetFrom(const Arguments& arguments);               // throws InputError if several

struct MeasuredRun {
    Device device;
    Run run;
    bool interrupted = false;
};

// Runs the job with a progress bar, until done or Ctrl-C. Commits to --session if it is given.
MeasuredRun measureWithProgress(const MeasureJob& job, const Arguments& arguments);

} // namespace rafter
