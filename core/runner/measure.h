#pragma once

#include "core/runner/worker_client.h"

#include <unordered_map>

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
    const Recipe* baseline = nullptr; // null: the device's own
    RoofPolicy roofs = RoofPolicy::IfUnknown;
    double caseTimeoutSeconds = 300;
    // The session's devices, so that another machine's "cpu" gets an id of its own.
    std::vector<Device> knownDevices;
    // If set, a resolved workload for which it is true is left out.
    std::function<bool(const RunInfo& run, const Workload& workload)> skip;
};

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

struct EarlierResult {
    std::shared_ptr<const Result> result;
    std::shared_ptr<const RunInfo> run;
};
using EarlierResults = std::unordered_map<std::string, EarlierResult>; // by canonical words

// Those that can stand in for the next run's: of the same device, threads, cache mode and timing
// mode, and not since found wrong or failed.
EarlierResults resultsToReuse(const std::vector<Run>& runs, const RunInfo& next);

// Connects and says what answered, in a sentence. Throws as above.
std::string testTarget(const Target& target, const std::stop_token& stop,
                       const NoteHandler& onNote = {});

} // namespace rafter
