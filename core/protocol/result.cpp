#include "core/protocol/result.h"
#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/workload/words.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <ctime>

namespace rafter {

constexpr std::string_view bothGradientsPrefix = "Both gradients of ";

std::string bothGradientsMessage(const Workload& convolution) {
    return std::string(bothGradientsPrefix) + caseKey(convolution);
}

void restoreBothGradients(Result& result) {
    if (result.workload.op() != Operation::Kernel ||
        !result.message.starts_with(bothGradientsPrefix))
        return;
    Workload conv = parseWorkload(result.message.substr(bothGradientsPrefix.size()));
    conv.name = result.workload.name.substr(0, result.workload.name.rfind(' '));
    conv.count = result.workload.count;
    result.bothGradientsOf = std::move(conv);
}

bool probesDisagree(const Result& one, const Result& other) {
    const auto differ = [&](const char* probe, double mostRatio) {
        const auto first = one.figures.find(probe);
        const auto second = other.figures.find(probe);
        return first != one.figures.end() && second != other.figures.end() &&
               std::max(first->second, second->second) >
                   mostRatio * std::min(first->second, second->second);
    };
    // Memory's rate moves more by itself.
    return differ(figure::probeFlopsPerSecond, 1.1) || differ(figure::probeBytesPerSecond, 1.3);
}

void restoreDisturbance(Result& result) {
    const auto saysSo = [](const std::string& warning) {
        return warning.find("Other programs held the cores") != std::string::npos;
    };
    if (result.timing &&
        (std::ranges::any_of(result.warnings, saysSo) || result.timing->spread > disturbedSpread))
        result.timing->disturbed = true;
}

Quality Timing::quality() const {
    return disturbed                 ? Quality::Disturbed
           : scatter() > noisySpread ? Quality::Noisy
                                     : Quality::Clean;
}

std::size_t Run::caseCount() const {
    return std::ranges::count(results, false, &Result::isOnlyBaseline);
}

bool isAmongProviders(std::string_view provider, const Names& listed) {
    return std::ranges::all_of(splitText(provider, ','), [&](std::string_view name) {
        return std::ranges::count(listed, lowerCase(trimmed(name)), lowerCase) > 0;
    });
}

Timing timingOf(std::vector<double> seconds) {
    std::ranges::sort(seconds);
    Timing timing{.medianSeconds = quantileOfSorted(seconds, 0.5), .samples = std::ssize(seconds)};
    if (seconds.size() > 1 && timing.medianSeconds > 0) {
        timing.spread = (quantileOfSorted(seconds, 0.75) - quantileOfSorted(seconds, 0.25)) /
                        timing.medianSeconds;
        const std::size_t kept = std::min(seconds.size(), mostKeptSamples);
        for (std::size_t index = 0; index < kept; ++index) {
            const double sample = seconds[index * (seconds.size() - 1) / (kept - 1)];
            timing.sampleRatios.push_back(std::round(1e4 * sample / timing.medianSeconds) / 1e4);
        }
    }
    return timing;
}

double noiseBetween(const Timing& one, const Timing& other) {
    // Two runs differ by more than the samples within one do, so a tight spread proves nothing
    // below this.
    constexpr double leastNoise = 0.02;
    constexpr double spreadIfUnknown = 0.035;
    const auto scatterOf = [&](const Timing& timing) {
        return timing.spread ? timing.scatter() : std::max(spreadIfUnknown, timing.drift);
    };
    // std::hypot would make the workers need glibc 2.35.
    return std::max(leastNoise,
                    std::sqrt(std::pow(scatterOf(one), 2) + std::pow(scatterOf(other), 2)));
}

bool timedAlike(const RunInfo& one, const RunInfo& other) {
    const auto valueIn = [](const RunInfo& run, const char* key) {
        const auto found = run.conditions.find(key);
        return found == run.conditions.end() ? std::string() : found->second;
    };
    return std::ranges::all_of(timingConditions, [&](const char* key) {
        return valueIn(one, key) == valueIn(other, key);
    });
}

std::string timestampNow() {
    return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
}

} // namespace rafter
