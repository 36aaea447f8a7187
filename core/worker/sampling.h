#pragma once

#include "core/protocol/result.h"

#include <functional>

namespace rafter {

// Takes one sample, and returns the seconds of one call in it.
using Sampler = std::function<double()>;

// Gives a Sampler whose samples hold at least this many calls.
using SamplerFactory = std::function<Sampler(std::int64_t calls)>;

struct SamplingPolicy {
    double sampleSeconds = 1e-3; // short calls are batched up to this, to hide the timer's cost
    std::int64_t maxCallsPerSample = 4096;
    double warmUpSeconds = 0.02;
    double minSeconds = 0.05;
    double deadlineSeconds = 0.4;
    double slowDeadlineSeconds = 2; // for calls too slow to reach `settledSamples` by the deadline
    std::int64_t fewestSamples = 3; // taken even after the deadlines
    std::int64_t settledSamples = 10; // fewer never count as settled
    double settledError = 0.005;      // the median's standard error, relative to it

    double patienceSeconds = 1; // extra time to get undisturbed samples on a busy machine
    // A sample is dropped if other programs took more than this share of its time.
    double mostLostShare = 0.05;

    // With all durations multiplied.
    SamplingPolicy scaled(double factor) const;
};

// Adds seconds of continuous load, so that power limits have set the clocks before the first
// sample.
SamplingPolicy sustainedPolicy(SamplingPolicy policy);

// Of a monotonic clock.
double steadySeconds();
void sleepSeconds(double seconds);

// What sampling asks of the machine. Tests supply their own.
struct SamplingClock {
    std::function<double()> now = steadySeconds;
    std::function<void(double seconds)> sleep = sleepSeconds;
    // The time that other programs have taken since it was last asked.
    std::function<double()> lostSeconds = [] { return 0.0; };
};

// Warms up, then samples until the median settles or the deadline passes. Disturbed samples are
// dropped. If too few remain, the result is the median of all samples, and is marked as disturbed.
Timing sampleUntilSettled(const SamplerFactory& makeSampler, const SamplingPolicy& policy,
                          const SamplingClock& clock = {});

} // namespace rafter
