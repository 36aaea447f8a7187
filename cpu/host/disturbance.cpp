#include "cpu/host/disturbance.h"

#include "core/base/text.h"
#include "core/worker/sampling.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <utility>

namespace rafter::cpu {
namespace {

// The file holds nanoseconds running, nanoseconds waiting, and a count.
double secondsKeptWaiting(int descriptor) {
    std::array<char, 96> line{};
    const ssize_t length = ::pread(descriptor, line.data(), line.size(), 0);
    const auto fields =
        splitText({line.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))}, ' ');
    return fields.size() > 1 ? parseNumber(fields[1]).value_or(0) * 1e-9 : 0;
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

ContentionMeter::ContentionMeter() {
    std::error_code ignored;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
        if (const int descriptor =
                ::open((task.path() / "schedstat").c_str(), O_RDONLY | O_CLOEXEC);
            descriptor >= 0)
            m_threads.push_back({descriptor, secondsKeptWaiting(descriptor)});
    }
}

ContentionMeter::~ContentionMeter() {
    for (const Thread& thread : m_threads)
        ::close(thread.descriptor);
}

double ContentionMeter::lostSeconds() {
    double longest = 0;
    for (Thread& thread : m_threads) {
        const double earlier =
            std::exchange(thread.waitedSeconds, secondsKeptWaiting(thread.descriptor));
        longest = std::max(longest, thread.waitedSeconds - earlier);
    }
    return longest;
}

} // namespace rafter::cpu
