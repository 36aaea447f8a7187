#pragma once

#include "core/protocol/messages.h"
#include "core/worker/sampling.h"
#include "core/workload/stages.h"

#include <functional>
#include <span>

// Turns a back end's prepared case into a Result: verify, time together, time each stage alone.
namespace rafter {

struct Step {
    std::string stage; // as expandStages() names it; neighbours with one name are timed as one
    std::string kernel;
    std::function<void(int set)> run; // on one buffer set; may return before the work is done
    double bytes = 0;                 // the bytes that it moves, for timers that need them
};

std::vector<std::span<const Step>> stagesOf(std::span<const Step> steps);

// Runs each step once, on set 0.
std::function<void()> plainCall(std::span<const Step> steps);

struct PreparedCase {
    std::string provider;
    std::string kernel;
    std::vector<Step> steps;

    // Equal sets of buffers, which cold timing cycles over.
    int sets = 1;
    double setBytes = 0;

    // Both act on set 0, and the steps run once between them. `verify` waits for the device and
    // returns the first mismatch. It is called again after the timing, on another poisoned run.
    std::function<void()> poison;
    std::function<std::optional<std::string>()> verify;

    std::map<std::string, double> figures;
    std::vector<std::string> warnings;
};

struct ClockReading {
    double hertz = 0; // this and ratedHertz are 0 if unknown
    double ratedHertz = 0;
    std::string throttleReason; // as the driver gives it, if any
};

class Timer {
public:
    virtual ~Timer() = default;

    // Each sample runs `steps` at least `calls` times. Every call takes the next of the sets, from
    // one sample to the next too, so a replayed graph needs a multiple of `sets` calls. One stage
    // alone touches only a part of each set: to stay cold, empty the cache between its rounds.
    virtual Sampler sampler(std::span<const Step> steps, std::int64_t calls, int sets) = 0;

    // Gives a function that runs `steps` once on set 0 by the means that a sample uses, so that
    // what was timed can be verified.
    virtual std::function<void()> callAsTimed(std::span<const Step> steps) {
        return plainCall(steps);
    }

    // Read straight after the last sample of all the steps together.
    virtual ClockReading clock() { return {}; }

    // The time that other programs have taken from the work since this was last asked.
    virtual double lostSeconds() { return 0; }
    // Whether another program used the device lately, for timers that cannot tell which samples it
    // disturbed.
    virtual bool wasShared() { return false; }
    // Figures that tell how fast the machine is just now, whatever the case.
    virtual std::map<std::string, double> probe() { return {}; }
};

// options.deadlineSeconds and options.sustained amend `policy`.
Result measureCase(const Workload& workload, const PreparedCase& prepared, Timer& timer,
                   const MeasureOptions& options, SamplingPolicy policy = {});

// The number of calls that a trace records, after the timing.
constexpr int tracedCalls = 3;

} // namespace rafter
