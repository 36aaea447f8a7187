#pragma once

#include "app/cli/command.h"
#include "core/runner/measure.h"

// Runs on the command line: progress, Ctrl-C, --session, --resume and --trace.
namespace rafter {

// --cache, --sustained and --deadline.
std::vector<Option> timingOptions();
MeasureOptions timingFrom(const Arguments& arguments);

// For a session, which would otherwise show the workloads against each device's own baseline.
std::vector<Workload> withBaseline(std::vector<Workload> workloads, const Recipe* baseline);

struct MeasuredRun {
    Device device;
    Run run; // with --resume, the results that were already there too; in the job's order
    std::map<const Result*, std::shared_ptr<const RunInfo>> earlierRuns; // of those results
    bool interrupted = false;
    std::string lostBecause; // why the worker could not be reached again, if it could not
};

// Runs the jobs at once, until done or Ctrl-C, committing each result to --session if it is given.
// A job that never starts gives no run; if none starts, the last one's error is thrown.
std::vector<MeasuredRun> measureWithProgress(const std::vector<MeasureJob>& jobs,
                                             const Arguments& arguments);
MeasuredRun measureWithProgress(const MeasureJob& job, const Arguments& arguments);

} // namespace rafter
