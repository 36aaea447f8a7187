// Times a 128×128 payoff map, and `rafter predict` on 100,000 workloads.
#include "core/advice/sweep.h"
#include "core/base/files.h"
#include "core/model/catalogue.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

namespace rafter {
namespace {

double medianSecondsOf(int repeats, const std::function<void()>& action) {
    std::vector<double> seconds;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        const auto start = std::chrono::steady_clock::now();
        action();
        seconds.push_back(
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2];
}

void timeMap() {
    const auto device = std::make_shared<const Device>(Catalogue::builtIn().get("h100-sxm"));
    const Workload workload = parseWorkload("gemm m=512 n=4096 k=4096 recipe=fp8-rowwise");
    fmt::print("first estimate, with loading the calibrations: {:.0f} ms\n",
               1e3 * medianSecondsOf(1, [&] { predictRow(workload, device); }));
    SweepAxis rows{"m"};
    SweepAxis columns{"n"};
    for (std::int64_t step = 1; step <= 128; ++step) {
        rows.values.push_back(step * step);
        columns.values.push_back(128 * step);
    }
    fmt::print("128×128 payoff map: {:.0f} ms\n",
               1e3 * medianSecondsOf(5, [&] { payoffMap(workload, device, rows, columns); }));
}

// Returns the peak resident bytes. The output is thrown away.
double runQuietly(std::vector<std::string> command) {
    std::vector<char*> argv;
    argv.reserve(command.size() + 1);
    for (std::string& argument : command)
        argv.push_back(argument.data());
    argv.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    int status = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    rusage usage{};
    if (status != 0 || wait4(child, &status, 0, &usage) < 0 || status != 0)
        throw std::runtime_error(command.front() + " failed");
    return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

void timePredict(const char* format) {
    double peakBytes = 0;
    const double seconds = medianSecondsOf(3, [&] {
        peakBytes = runQuietly({programDirectory() / "rafter", "predict", "gemm", "m=1..1000+1",
                                "n=1024..10240+1024", "k=1024..10240+1024", "recipe=fp8-rowwise",
                                "--device", "h100-sxm", "--format", format});
    });
    fmt::print("100,000 workloads as {}: {:.2f} s, {:.0f} MB\n", format, seconds, peakBytes / 1e6);
}

} // namespace
} // namespace rafter

int main() try {
    rafter::timeMap();
    for (const char* format : {"json", "csv", "table"})
        rafter::timePredict(format);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
