#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/observe/report.h"
#include "core/plot/views/axes.h"
#include "core/plot/views/row_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace rafter {
namespace {

constexpr std::size_t mostChannelBars = 1024; // beyond them, neighbours share a bar
constexpr double outlierFactor = 4;           // over the median channel's largest magnitude
constexpr std::size_t mostNamedOutliers = 6;

// 0 for a channel that has no finite value.
std::vector<double> channelMagnitudes(const Observation& seen) {
    std::vector<double> magnitudes;
    magnitudes.reserve(seen.min.size());
    for (std::size_t channel = 0; channel < seen.min.size(); ++channel)
        magnitudes.push_back(seen.min[channel] <= seen.max[channel]
                                 ? std::max(-seen.min[channel], seen.max[channel])
                                 : 0);
    return magnitudes;
}

void nameOutliers(Scene& scene, const Observation& seen, const std::vector<double>& magnitudes,
                  double median) {
    std::vector<std::size_t> outliers(magnitudes.size());
    std::iota(outliers.begin(), outliers.end(), 0);
    std::erase_if(outliers,
                  [&](std::size_t one) { return magnitudes[one] <= outlierFactor * median; });
    std::ranges::stable_sort(outliers, std::greater(),
                             [&](std::size_t one) { return magnitudes[one]; });
    if (outliers.empty() || median == 0) {
        scene.subtitle =
            median == 0 ? "Most channels hold only zeros."
                        : fmt::format("No channel reaches {:g} times as far as the median one.",
                                      outlierFactor);
        return;
    }
    Names named;
    for (std::size_t place = 0; place < std::min(outliers.size(), mostNamedOutliers); ++place) {
        const std::size_t channel = outliers[place];
        const double end =
            seen.max[channel] == magnitudes[channel] ? seen.max[channel] : seen.min[channel];
        named.push_back(std::to_string(channel));
        scene.panels.front().annotations.push_back({{static_cast<double>(channel), end},
                                                    named.back(),
                                                    Ink::Vermilion,
                                                    Anchor::TextNearby});
    }
    if (outliers.size() > named.size())
        named.push_back(fmt::format("{} more", outliers.size() - named.size()));
    scene.subtitle = fmt::format("Outliers, up to {:.0f} times the median channel: {}.",
                                 magnitudes[outliers.front()] / median, joinedWithAnd(named));
}

Scene sceneOfChannels(const ObserverFinding& finding) {
    const Observation& seen = finding.observation;
    const std::size_t count = seen.min.size();
    const std::vector<double> magnitudes = channelMagnitudes(seen);
    const double median = quantileOf(magnitudes, 0.5);
    Scene scene{.name = "channels",
                .title = fmt::format("Range of each of {}", countOf(count, "channel")),
                .panels = {{}}};
    Panel& panel = scene.panels.front();
    Extent values{0, 0};
    const std::size_t step = ceilDiv(count, mostChannelBars);
    for (std::size_t first = 0; first < count; first += step) {
        const std::size_t end = std::min(first + step, count);
        Extent range;
        for (std::size_t channel = first; channel < end; ++channel) {
            if (seen.min[channel] > seen.max[channel])
                continue;
            range.include(seen.min[channel]);
            range.include(seen.max[channel]);
            scene.records.push_back({.kind = "range",
                                     .x = channel,
                                     .low = seen.min[channel],
                                     .high = seen.max[channel]});
        }
        if (range.low > range.high)
            continue;
        const bool standsOut =
            median > 0 && std::max(-range.low, range.high) > outlierFactor * median;
        panel.bars.push_back({{static_cast<double>(first) - 0.5, range.low},
                              {static_cast<double>(end) - 0.5, range.high},
                              standsOut ? Ink::Vermilion : Ink::Blue});
        values.include(range.low);
        values.include(range.high);
    }
    nameOutliers(scene, seen, magnitudes, median);
    if (finding.observer.axis == 0)
        scene.subtitle += " Activations have their channels last: observe them with axis=-1.";
    panel.probe = [seen](Xy at) -> std::optional<Probe> {
        const auto channel = static_cast<std::size_t>(std::lround(at.x));
        if (channel >= seen.min.size() || seen.min[channel] > seen.max[channel])
            return std::nullopt;
        return Probe{{fmt::format("Channel {}", channel),
                      fmt::format("{:.4g} to {:.4g}", seen.min[channel], seen.max[channel])}};
    };
    const double margin = std::max(0.1 * (values.high - values.low), 1e-30);
    scene.x = {fmt::format("Channel, along axis {}", finding.observer.axis),
               "channel",
               Scale::Linear,
               TickUnit::Plain,
               1,
               -0.5 - 0.01 * static_cast<double>(count),
               1.01 * static_cast<double>(count) - 0.5};
    scene.y = {"Value",
               "value",
               Scale::Linear,
               TickUnit::Plain,
               1,
               values.low - margin,
               values.high + margin};
    return scene;
}

} // namespace

SharedScene channelsScene(const TensorReport& report) {
    const auto finding = std::ranges::find_if(report.observers, [](const ObserverFinding& one) {
        return one.observer.isPerChannel() && !one.observation.min.empty();
    });
    if (finding == report.observers.end())
        return hintScene("This tensor has no channels. Name their axis, as in axis=-1.");
    return std::make_shared<const Scene>(sceneOfChannels(*finding));
}

} // namespace rafter
