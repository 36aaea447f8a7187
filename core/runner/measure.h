#pragma once

#include "core/protocol/session_data.h"
#include "core/runner/worker_client.h"

// A whole run on one target. It blocks; the window calls it on a thread, one for each target.
namespace rafter {

enum class RoofPolicy {
    IfUnknown, // measure them only if this device has none remembered and no datasheet
    Always,
};

struct MeasureJob {
    Target target;
    std::vector<Workload> workloads; // may be empty, to measure only roofs
    MeasureOptions options;
    std::optional<Recipe> baseline; // none: the device's own
    RoofPolicy roofs = RoofPolicy::IfUnknown;
    double caseTimeoutSeconds = 300;
    std::vector<Device> knownDevices; // these two are set by joinSession()
    std::vector<RunInfo> knownRuns;
    // If set, a resolved workload for which it is true is left out.
    std::function<bool(const RunInfo& run, const Workload& workload)> skip;
};

// So that another machine's "cpu" gets an id of its own, and a target keeps the id that it had.
void joinSession(MeasureJob& job, const SessionData& session);

// Called on the measuring thread, in this order. Any may be empty.
struct MeasureEvents {
    NoteHandler onNote;
    std::function<void(const Device& device, const RunInfo& run)> onStarted;
    std::function<void(std::size_t index, std::size_t total, const Workload& workload)> onCase;
    std::function<void(std::shared_ptr<const Result> result)> onResult;
    std::function<void(const std::vector<TraceEvent>& events)> onTrace;
};

// Throws WorkerUnavailable, InputError, or Cancelled; the results reported until then stand.
void measureWorkloads(const MeasureJob& job, const MeasureEvents& events,
                      const std::stop_token& stop);

// The job's device, whose roofs are measured if need be. Measures no workload; throws as above.
Device deviceAt(MeasureJob job, const std::stop_token& stop, const NoteHandler& onNote);

// Connects and says what answered, in a sentence. Throws as above.
std::string testTarget(const Target& target, const std::stop_token& stop,
                       const NoteHandler& onNote = {});

} // namespace rafter
