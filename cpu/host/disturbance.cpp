#include "cpu/host/disturbance.h"

#include "core/worker/sampling.h"
#include "cpu/host/machine.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

namespace rafter::cpu {
namespace {

double secondsKeptWaiting() {
    double seconds = 0;
    std::error_code ignored;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
        double runningNanoseconds = 0;
        double waitingNanoseconds = 0;
        std::ifstream(task.path() / "schedstat") >> runningNanoseconds >> waitingNanoseconds;
        seconds += waitingNanoseconds * 1e-9;
    }
    return seconds;
}

} // namespace

double measureClockHertz() {
    constexpr int rounds = 4000;
    constexpr int additions = 16;
    double fastest = INFINITY;
    for (int attempt = 0; attempt < 8; ++attempt) {
        // Both in registers, and opaque: recent cores fold chains of constants while renaming.
        std::uint64_t sum = 0;
        std::uint64_t step = 1;
        asm volatile("" : "+r"(step));
        const double start = steadySeconds();
        for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 16
            for (int addition = 0; addition < additions; ++addition) {
                sum += step;
                asm volatile("" : "+r"(sum));
            }
        }
        fastest = std::min(fastest, steadySeconds() - start);
    }
    return rounds * additions / fastest;
}

ContentionMeter::ContentionMeter()
    : m_startSeconds(steadySeconds()), m_waitedSeconds(secondsKeptWaiting()) {}

double ContentionMeter::share() const {
    return (secondsKeptWaiting() - m_waitedSeconds) / (steadySeconds() - m_startSeconds) /
           hostMachine().threads;
}

} // namespace rafter::cpu
