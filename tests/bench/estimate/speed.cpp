// Times a 128×128 payoff map.
#include "core/analysis/sweep.h"
#include "core/device/catalogue.h"
#include "core/workload/words.h"

#include <fmt/format.h>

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

} // namespace
} // namespace rafter

int main() try { rafter::timeMap(); } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
