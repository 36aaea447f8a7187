#pragma once

#include "core/protocol/step_account.h"
#include "core/workload/workload.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>

namespace rafter {

enum class Status { Ok, Unsupported, Incorrect, Failed, Cancelled };
template <>
inline const Names enumNames<Status> = {"ok", "unsupported", "incorrect", "failed", "cancelled"};

constexpr bool isBroken(Status status) {
    return status == Status::Incorrect || status == Status::Failed;
}

// The provider for imported times whose table names none.
constexpr const char* unnamedProvider = "imported";

enum class Quality { Clean, Noisy, Disturbed };
template <>
inline const Names enumNames<Quality> = {"clean", "noisy", "disturbed"};

constexpr double noisySpread = 0.1;
constexpr double disturbedSpread = 0.5; // no kernel varies so much by itself

constexpr std::size_t mostKeptSamples = 17;

struct Timing {
    double medianSeconds = 0;     // of one call
    std::optional<double> spread; // interquartile range over the median
    std::int64_t samples = 0;
    double drift = 0; // the range of the rounds' medians, over the median
    // Other programs interfered, so the time says nothing about the kernel.
    bool disturbed = false;
    double droppedShare = 0; // the share of samples dropped as disturbed
    // Each sample divided by the median, ascending. Of more than mostKeptSamples, that many are
    // kept, evenly spaced from the first to the last.
    std::vector<double> sampleRatios;

    // The relative uncertainty of the time. Dropped samples count too, because the remaining ones
    // are biased: next to busy loops, their speed-ups were up to a third off.
    double scatter() const { return std::max({spread.value_or(0), drift, droppedShare / 2}); }
    Quality quality() const;
    bool operator==(const Timing&) const = default;
};

Timing timingOf(std::vector<double> seconds);

// The largest relative difference between the two medians that still counts as noise.
double noiseBetween(const Timing& one, const Timing& other);

// A stage timed alone. It has the cost model's name, or a new one if the library forces an extra
// step.
struct StageTime {
    std::string name;
    double seconds = 0;
    std::string kernel;

    bool operator==(const StageTime&) const = default;
};

// Keys of Result::figures.
namespace figure {
constexpr const char* peakMemoryBytes = "peak_memory_bytes"; // one set of buffers, with workspace
constexpr const char* rotatedBytes = "rotated_bytes";        // all the sets that timing cycled over
constexpr const char* wastedFlops = "wasted_flops";          // spent on padded rows or channels
constexpr const char* clockHertz = "clock_hertz";
constexpr const char* faultyKernels = "faulty_kernels"; // skipped for failing or being wrong
// The rates of two fixed loops, run just after the timing to show how fast the machine was.
constexpr const char* probeFlopsPerSecond = "probe_flops_per_second";
constexpr const char* probeBytesPerSecond = "probe_bytes_per_second";
constexpr const char* l1Bytes = "l1_bytes"; // counted traffic, from a profiler
constexpr const char* l2Bytes = "l2_bytes";
} // namespace figure

// What was observed for one workload. Only an Ok result has a timing.
struct Result {
    Workload workload; // resolved
    Status status = Status::Ok;
    std::string message;
    std::optional<Timing> timing; // all stages together
    std::vector<StageTime> stages;
    std::string provider; // "cuBLASLt", "oneDNN", "Rafter", or whoever made an imported time
    std::string kernel;
    std::optional<double> sqnrDb;
    std::map<std::string, double> figures;
    std::vector<std::string> warnings; // one sentence each: throttled clocks, noisy samples
    bool verified = false;             // its worker checked the output against a reference
    // Set where one traced call computed both gradients of this convolution.
    std::optional<Workload> bothGradientsOf;

    // Timed only as another case's baseline, so it gets no row.
    bool isOnlyBaseline = false;

    bool hasCleanTime() const { return status == Status::Ok && timing && !timing->disturbed; }
    bool operator==(const Result&) const = default;
};

// Files and output of earlier releases hold `bothGradientsOf` only as this message, so readers
// restore it from the message.
std::string bothGradientsMessage(const Workload& convolution);
void restoreBothGradients(Result& result);

// Whether the machine itself ran at clearly different speeds around the two timings.
bool probesDisagree(const Result& one, const Result& other);

// Sets `disturbed` on a result from an older worker, which reported that only in a warning.
void restoreDisturbance(Result& result);

// Whether each name in a result's `provider`, such as "cuBLASLt, cuDNN", is listed, in any letter
// case.
bool isAmongProviders(std::string_view provider, const Names& listed);

// Measured runs come from workers; imported ones are other tools' times.
enum class RunKind { Measured, Imported };
template <>
inline const Names enumNames<RunKind> = {"measured", "imported"};

// "cache", "mode" (burst or sustained), "threads", "driver", and a key for each library.
using Conditions = std::map<std::string, std::string>;

// Two times can be compared only if these conditions are equal.
inline constexpr std::array timingConditions = {"cache", "mode", "threads"};

struct RunInfo {
    std::int64_t id = 0; // from 1, in a session
    RunKind kind = RunKind::Measured;
    std::string startedAt; // ISO 8601, UTC
    std::string deviceId;  // empty if an import named none
    std::string source;    // the target or the imported file; never run or opened
    std::string notes;
    Conditions conditions;
    std::optional<StepAccount> step; // of an imported trace

    bool operator==(const RunInfo&) const = default;
};

bool timedAlike(const RunInfo& one, const RunInfo& other); // by timingConditions

std::string timestampNow(); // for RunInfo::startedAt

// Results never change, so snapshots and rows share them, across threads too.
struct Run {
    RunInfo info;
    std::vector<std::shared_ptr<const Result>> results;

    std::size_t caseCount() const; // excludes results that are only baselines
};

struct Measurement {
    std::shared_ptr<const Result> result;
    std::shared_ptr<const RunInfo> run;
};

} // namespace rafter
