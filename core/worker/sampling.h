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
    std::int64_t fewestSamples = 3; // whatever the deadlines
    std::int64_t settledSamples = 10; // fewer never count as settled
    double settledError = 0.005;      // the median's standard error, relative to it

    // With all durations multiplied.
    SamplingPolicy scaled(double factor) const;
};

// Seconds of continuous load, so that power limits have set the clocks before the first sample.
SamplingPolicy sustainedPolicy(SamplingPolicy policy);

// Warms up, then samples until the median settles or the deadline passes. `now` is for tests.
Timing sampleUntilSettled(const SamplerFactory& makeSampler, const SamplingPolicy& policy,
                          const std::function<double()>& now = {});

// Of a monotonic clock.
double steadySeconds();

} // namespace rafter
