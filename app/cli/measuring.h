#pragma once

#include "app/cli/command.h"
#include "core/runner/measure.h"

// Runs on the command line: progress, Ctrl-C, --session and --resume.
namespace rafter {

// --cache, --sustained and --deadline.
std::vector<Option> timingOptions();
MeasureOptions timingFrom(const Arguments& arguments);

struct MeasuredRun {
    Device device;
    Run run; // with --resume, the results that were already there too; in the job's order
    std::map<const Result*, std::shared_ptr<const RunInfo>> earlierRuns; // of those results
    std::vector<std::vector<TraceEvent>> traces; // of each case, with --trace
    bool interrupted = false;
    std::string lostBecause;    // why the worker could not be reached again, if it could not
    std::string unsavedBecause; // why its last result could not be added to the session
};

// Runs the jobs at once, until done or Ctrl-C, committing each result to --session if it is given.
// A job that never starts gives no run; if none starts, this throws.
std::vector<MeasuredRun> measureWithProgress(const std::vector<MeasureJob>& jobs,
                                             const Arguments& arguments);
MeasuredRun measureWithProgress(const MeasureJob& job, const Arguments& arguments);

// Says why a run ended early, if it did, and returns the exit status for that.
int noteEarlyEnd(const MeasuredRun& run, const Arguments& arguments);

} // namespace rafter
