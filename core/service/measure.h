#pragma once

#include "core/network/shape_list.h"
#include "core/protocol/messages.h"
#include "core/runner/target.h"
#include "core/runner/worker_errors.h"
#include "core/service/context.h"
#include "core/session/entry_patch.h"

namespace rafter {

struct MeasureOrder {
    std::vector<Target> targets; // measured in parallel; see withTags()
    // These are added to the session. With no cases at all, only the device is reported.
    ShapeList shapes;
    std::optional<EntryIds> entries; // session entries to measure before `shapes`
    bool everyEntry = false;
    MeasureOptions options;
    AnalysisOverrides analysis;
    bool resume = false;          // skips the cases that the session already has
    bool remeasuresRoofs = false; // otherwise only where the device has none
    double caseTimeoutSeconds = 300;
    // Stops after this long. Only the shapes that were reached join the session.
    std::optional<double> budgetSeconds;
    std::string note;
};

struct MeasuredRun {
    enum class Ending { Done, Interrupted, WorkerLost, NotSaved };

    Device device;
    // Holds only the new results. Its id is 0 if none was saved.
    Run run;
    // One for each case, in order: a new result, a reused one, or a `cancelled` one if the case was
    // never reached.
    std::vector<Measurement> cases;
    std::vector<std::vector<TraceEvent>> traces; // of each case, if the options ask for them
    Ending ending = Ending::Done;
    std::string problem;        // the reason for WorkerLost or NotSaved
    bool lacksNewRoofs = false; // roofs were wanted, but the device was too busy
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
