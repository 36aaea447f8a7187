#include "core/worker/sampling.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

namespace rafter {
namespace {

bool hasSettled(const Timing& timing, const SamplingPolicy& policy) {
    // For normal noise the median's standard error is 1.253 σ / √n, and the IQR is 1.349 σ.
    constexpr double errorPerSpread = 1.253 / 1.349;
    return timing.spread &&
           errorPerSpread * *timing.spread / std::sqrt(timing.samples) <= policy.settledError;
}

// A few lucky samples among many disturbed ones are no median.
bool isEnoughToTrust(std::int64_t clean, std::int64_t taken, const SamplingPolicy& policy) {
    return clean >= policy.settledSamples || (clean >= policy.fewestSamples && 2 * clean >= taken);
}

bool hasEnough(std::int64_t clean, std::int64_t taken, double elapsedSeconds,
               const SamplingPolicy& policy) {
    const double deadline = taken < policy.settledSamples
                                ? std::max(policy.slowDeadlineSeconds, policy.deadlineSeconds)
                                : policy.deadlineSeconds;
    return taken >= policy.fewestSamples &&
           elapsedSeconds >=
               deadline + (isEnoughToTrust(clean, taken, policy) ? 0 : policy.patienceSeconds);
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
    policy.patienceSeconds *= factor;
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
                          const SamplingClock& clock) {
    const Sampler sampler = warmedSampler(makeSampler, policy, clock.now);
    std::vector<double> all;
    std::vector<double> clean;
    std::int64_t nextLook = policy.settledSamples;
    const double start = clock.now();
    double lastRest = start;
    clock.lostSeconds();
    while (true) {
        const double before = clock.now();
        all.push_back(sampler());
        const double after = clock.now();
        const bool isClean = clock.lostSeconds() <= policy.mostLostShare * (after - before);
        if (isClean)
            clean.push_back(all.back());
        if (hasEnough(std::ssize(clean), std::ssize(all), after - start, policy))
            break;
        if (const auto count = std::ssize(clean);
            count >= nextLook && after - start >= policy.minSeconds) {
            if (hasSettled(timingOf(clean), policy))
                break;
            nextLook = count + 1 + count / 8;
        }
        // Past the deadline the other programs get time to finish.
        if (!isClean && after - lastRest > policy.deadlineSeconds) {
            clock.sleep(policy.patienceSeconds / 20);
            sampler(); // wakes the threads
            clock.lostSeconds();
            lastRest = clock.now();
        }
    }
    const bool isDisturbed = !isEnoughToTrust(std::ssize(clean), std::ssize(all), policy);
    const double droppedShare =
        1 - static_cast<double>(clean.size()) / static_cast<double>(all.size());
    Timing timing = timingOf(std::move(isDisturbed ? all : clean));
    timing.droppedShare = droppedShare;
    timing.disturbed = isDisturbed || timing.spread > disturbedSpread;
    return timing;
}

void sleepSeconds(double seconds) {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

double steadySeconds() {
    static const auto origin = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - origin).count();
}

} // namespace rafter
