#pragma once

#include "core/network/shape_list.h"
#include "core/protocol/messages.h"
#include "core/runner/target.h"
#include "core/runner/worker_errors.h"
#include "core/service/context.h"
#include "core/session/entry_patch.h"

namespace rafter {

struct MeasureOrder {
    std::vector<Target> targets; // which run at once; see withTags()
    ShapeList shapes; // they join the session. With no cases at all, only the device is asked for.
    std::optional<EntryIds> entries; // the session's own, to measure before those
    bool everyEntry = false;
    MeasureOptions options;
    AnalysisOverrides analysis;
    bool resume = false;          // leave out what the session has
    bool remeasuresRoofs = false; // otherwise only where the device has none
    double caseTimeoutSeconds = 300;
    // Stops after this long. Only the shapes that were reached join the session.
    std::optional<double> budgetSeconds;
    std::string note;
};

struct MeasuredRun {
    enum class Ending { Done, Interrupted, WorkerLost, NotSaved };

    Device device;
    Run run; // with only the results of this time; its id is 0 if none was saved
    // One for each case, in order: those results, reused ones, and `cancelled` ones that were never
    // reached.
    std::vector<Measurement> cases;
    std::vector<std::vector<TraceEvent>> traces; // of each case, if the options ask for them
    Ending ending = Ending::Done;
    std::string problem;        // behind the last two endings
    bool lacksNewRoofs = false; // they were to be measured, and the device was too busy
};

struct MeasureOutcome {
    std::vector<MeasuredRun> runs; // of the targets that started
    AnalysisOptions analysis;
    std::vector<Run> earlierRuns; // the session's, which may hold baselines

    std::vector<Row> rows() const; // in input order, the targets varying fastest
    std::size_t writeTrace(const std::filesystem::path& path) const; // returns the number of cases
};

// Blocks until done or stopped. A shape's results are in the session before the next starts.
// Throws WorkerUnavailable, InputError or Cancelled if no target starts.
MeasureOutcome measure(const MeasureOrder& order, const Context& context);

} // namespace rafter
