#include "cpu/host/probe.h"

#include "core/worker/sampling.h"
#include "cpu/host/disturbance.h"
#include "cpu/host/machine.h"
#include "cpu/host/pages.h"
#include <algorithm>
#include <atomic>

namespace rafter::cpu {
namespace {

constexpr int probeRounds = 40'000;
constexpr int chains = 12; // independent ones, so that a busy sibling thread shows
constexpr int lanes = 4;

// Keeps the loop from being optimized away. GCC drops a volatile local in a parallel region.
std::atomic<float> opaque = 0.5F;

void multiplyAndAdd() {
#pragma omp parallel
    {
        using Floats [[gnu::vector_size(lanes * sizeof(float))]] = float;

        Floats sums[chains];
        for (Floats& sum : sums)
            sum = Floats{} + opaque.load();
        for (int round = 0; round < probeRounds; ++round) {
#pragma GCC unroll 12
            for (Floats& sum : sums)
                sum = sum * 0.5F + 1.0F;
        }
        for (const Floats& sum : sums)
            opaque = sum[0] + sum[1] + sum[2] + sum[3];
    }
}

// The quickest of the undisturbed calls, or 0 if there are none.
double secondsOf(void (*loop)(), ContentionMeter& contention) {
    constexpr int calls = 3;
    std::vector<double> seconds;
    contention.lostSeconds();
    for (int call = 0; call < calls; ++call) {
        const double start = steadySeconds();
        loop();
        const double taken = steadySeconds() - start;
        if (contention.lostSeconds() <= SamplingPolicy().mostLostShare * taken)
            seconds.push_back(taken);
    }
    return seconds.empty() ? 0 : std::ranges::min(seconds);
}

} // namespace

std::map<std::string, double> probeMachine() {
    ContentionMeter contention;
    std::map<std::string, double> rates;
    if (const double seconds = secondsOf(multiplyAndAdd, contention); seconds > 0)
        rates[figure::probeFlopsPerSecond] =
            2.0 * probeRounds * chains * lanes * hostMachine().threads / seconds;
    if (const double seconds = secondsOf(evictCaches, contention); seconds > 0)
        rates[figure::probeBytesPerSecond] = static_cast<double>(evictionBytes()) / seconds;
    return rates;
}

} // namespace rafter::cpu
