#include "core/worker/sampling.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace rafter {
namespace {

bool hasSettled(const Timing& timing, const SamplingPolicy& policy) {
    // For normal noise the median's standard error is 1.253 σ / √n, and the IQR is 1.349 σ.
    constexpr double errorPerSpread = 1.253 / 1.349;
    return timing.spread &&
           errorPerSpread * *timing.spread / std::sqrt(timing.samples) <= policy.settledError;
}

std::int64_t callsPerSample(double callSeconds, const SamplingPolicy& policy) {
    const double calls = policy.sampleSeconds / std::max(callSeconds, 1e-9);
    return std::clamp<std::int64_t>(std::llround(calls), 1, policy.maxCallsPerSample);
}

// The first half of the warm-up sizes the samples, by its fastest call since noise only adds time.
Sampler warmedSampler(const SamplerFactory& makeSampler, const SamplingPolicy& policy,
                      const std::function<double()>& now) {
    Sampler sampler = makeSampler(1);
    const double start = now();
    double fastest = sampler();
    while (now() - start < policy.warmUpSeconds / 2)
        fastest = std::min(fastest, sampler());

    if (const std::int64_t calls = callsPerSample(fastest, policy); calls > 1) {
        sampler = makeSampler(calls);
        sampler();
    }
    while (now() - start < policy.warmUpSeconds)
        sampler();
    return sampler;
}

} // namespace

SamplingPolicy SamplingPolicy::scaled(double factor) const {
    SamplingPolicy policy = *this;
    policy.warmUpSeconds *= factor;
    policy.minSeconds *= factor;
    policy.deadlineSeconds *= factor;
    policy.slowDeadlineSeconds *= factor;
    policy.sampleSeconds = std::min(sampleSeconds, policy.deadlineSeconds / 10);
    return policy;
}

SamplingPolicy sustainedPolicy(SamplingPolicy policy) {
    policy.sampleSeconds = 0.02; // leaves the device next to no idle time between samples
    policy.warmUpSeconds = 3;
    policy.minSeconds = 1;
    policy.deadlineSeconds = 2;
    policy.slowDeadlineSeconds = 4;
    return policy;
}

Timing sampleUntilSettled(const SamplerFactory& makeSampler, const SamplingPolicy& policy,
                          const std::function<double()>& now) {
    const std::function<double()> clock = now ? now : steadySeconds;
    const Sampler sampler = warmedSampler(makeSampler, policy, clock);

    std::vector<double> seconds;
    std::int64_t nextLook = policy.settledSamples;
    const double start = clock();
    while (true) {
        seconds.push_back(sampler());
        const auto count = std::ssize(seconds);
        const double elapsed = clock() - start;
        const double deadline = count < policy.settledSamples
                                    ? std::max(policy.slowDeadlineSeconds, policy.deadlineSeconds)
                                    : policy.deadlineSeconds;
        if (count >= policy.fewestSamples && elapsed >= deadline)
            break;
        if (count >= nextLook && elapsed >= policy.minSeconds) {
            if (hasSettled(timingOf(seconds), policy))
                break;
            nextLook = count + 1 + count / 8;
        }
    }
    return timingOf(std::move(seconds));
}

double steadySeconds() {
    static const auto origin = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - origin).count();
}

} // namespace rafter
