#include "core/service/time_left.h"

#include "core/analysis/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rafter {

double expectedCaseSeconds(const Workload& workload, const std::shared_ptr<const Device>& device,
                           const MeasureOptions& options, const AnalysisOptions& analysis) {
    const Row row = predictRow(workload, device, analysis);
    if (row.status != Status::Ok)
        return 0;
    const bool isCpu = device->isCpu();
    // The workers' sampling rules, in round figures.
    constexpr double callsOfARound = 6;        // two to verify, one to warm up, three samples
    constexpr double hostBytesPerSecond = 4e8; // making the data, and checking it twice
    constexpr double compileSeconds = 5;       // of cuDNN's engines for a quantized convolution
    const double sampling = options.sustained             ? 5
                            : options.deadlineSeconds > 0 ? options.deadlineSeconds / 3
                            : isCpu                       ? 0.1
                                                          : 0.15;
    const double callSeconds = row.bestSeconds().value_or(row.flops / (isCpu ? 1e11 : 1e14));
    const double round =
        std::max(sampling, callsOfARound * callSeconds) + row.bytes / hostBytesPerSecond;
    const double stages = row.stages.size() > 1 ? std::max(sampling, 4 * callSeconds) : 0;
    const bool compiles = !isCpu && workload.convolves() && workload.recipe->isQuantized();
    return round * (options.sustained || round > 3 ? 1 : 3) + stages +
           (compiles ? compileSeconds : 0);
}

double secondsLeft(double expectedInAll, double expectedOfDone, double elapsedSeconds) {
    constexpr double trustedSeconds = 5; // the first cases alone say little of the rest
    return std::max(0.0, expectedInAll - expectedOfDone) * (elapsedSeconds + trustedSeconds) /
           (expectedOfDone + trustedSeconds);
}

std::string roughDuration(double seconds) {
    if (seconds < 57.5)
        return fmt::format("{:.0f} s",
                           seconds < 10 ? std::ceil(seconds) : 5 * std::round(seconds / 5));
    return seconds < 90 * 60 ? fmt::format("{:.0f} min", seconds / 60)
                             : fmt::format("{:.1f} h", seconds / 3600);
}

} // namespace rafter
