#include "core/base/text.h"
#include "core/base/units.h"
#include "core/observe/tables.h"
#include "core/plot/scene.h"
#include "core/plot/views/axes.h"
#include "core/plot/views/series.h"

#include <fmt/format.h>

#include <numeric>

namespace rafter {
namespace {

constexpr std::size_t mostHistogramBins = 256;
constexpr double histogramFloor = 0.6;

// Fine bins are merged, since single pixels of count 0 and 1 would only fray the outline.
ValueHistogram coarsened(const ValueHistogram& fine) {
    ValueHistogram coarse{fine.min, fine.max, fine.counts};
    if (fine.min == fine.max) {
        const double half = std::max(std::abs(fine.min) * 0.01, 1e-30);
        return {fine.min - half,
                fine.max + half,
                {std::accumulate(fine.counts.begin(), fine.counts.end(), std::uint64_t{0})}};
    }
    while (coarse.counts.size() > mostHistogramBins && coarse.counts.size() % 2 == 0) {
        for (std::size_t bin = 0; bin < coarse.counts.size() / 2; ++bin)
            coarse.counts[bin] = coarse.counts[2 * bin] + coarse.counts[2 * bin + 1];
        coarse.counts.resize(coarse.counts.size() / 2);
    }
    return coarse;
}

double binEdge(const ValueHistogram& histogram, std::size_t bin) {
    return std::lerp(histogram.min, histogram.max,
                     static_cast<double>(bin) / static_cast<double>(histogram.counts.size()));
}

void drawBins(Scene& scene, const ValueHistogram& histogram) {
    Area area{{{histogram.min, farBelow}}, Ink::Slate, 0.55};
    for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin) {
        const auto count = static_cast<double>(histogram.counts[bin]);
        const double low = binEdge(histogram, bin);
        const double high = binEdge(histogram, bin + 1);
        area.outline.push_back({low, std::max(count, farBelow)});
        area.outline.push_back({high, std::max(count, farBelow)});
        scene.records.push_back(
            {.kind = "bin", .x = (low + high) / 2, .y = count, .low = low, .high = high});
    }
    area.outline.push_back({histogram.max, farBelow});
    scene.panels.front().areas.push_back(std::move(area));
    scene.panels.front().probe = [histogram](Xy at) -> std::optional<Probe> {
        const double position = (at.x - histogram.min) / (histogram.max - histogram.min);
        if (!(position >= 0 && position < 1))
            return std::nullopt;
        const auto bin =
            static_cast<std::size_t>(position * static_cast<double>(histogram.counts.size()));
        const std::uint64_t count = histogram.counts.at(bin);
        return Probe{
            {countOf(count, "value"), fmt::format("from {:.4g} to {:.4g}", binEdge(histogram, bin),
                                                  binEdge(histogram, bin + 1))},
            Xy{at.x, std::max(static_cast<double>(count), farBelow)}};
    };
}

std::string findingText(const ObserverFinding& finding) {
    std::string text = observerLabel(finding.observer);
    if (finding.sqnrDb)
        text += ": " + formatDecibels(*finding.sqnrDb);
    if (finding.clippedFraction > 0)
        text += fmt::format(", {:.{}g}% clipped", 100 * finding.clippedFraction,
                            finding.clippedFraction < 0.1 ? 2 : 3);
    return text;
}

// A bracket above the bins for each observer. A per-channel one spans all of its channels' ranges.
void drawRange(Scene& scene, const ObserverFinding& finding, Ink ink, double height,
               Extent& values) {
    const Observation& seen = finding.observation;
    Extent range;
    for (std::size_t index = 0; index < std::min(seen.rangeMin.size(), seen.rangeMax.size());
         ++index) {
        if (seen.rangeMin[index] <= seen.rangeMax[index] && std::isfinite(seen.rangeMin[index]) &&
            std::isfinite(seen.rangeMax[index])) {
            range.include(seen.rangeMin[index]);
            range.include(seen.rangeMax[index]);
        }
    }
    if (range.low > range.high)
        return;
    Panel& panel = scene.panels.front();
    panel.curves.push_back({{{range.low, height}, {range.high, height}}, ink, 2.2});
    for (const double end : {range.low, range.high}) {
        panel.curves.push_back({{{end, farBelow}, {end, height}}, ink, 1, Dash::Dotted, 0.55});
        values.include(end);
    }
    scene.legend.push_back({findingText(finding), Swatch::Line, {ink}});
    scene.records.push_back({.kind = "range",
                             .name = observerLabel(finding.observer),
                             .value = finding.sqnrDb,
                             .low = range.low,
                             .high = range.high});
}

Scene tensorScene(const TensorReport& report) {
    if (report.histogram.counts.empty())
        return emptyScene(report.valueCount == 0 ? "Open a .npy file to see its histogram."
                                                 : "The tensor has no finite value to draw.");
    const ValueHistogram histogram = coarsened(report.histogram);
    Scene scene{.title = "Values and observed ranges",
                .subtitle = countOf(report.valueCount, "value"),
                .panels = {{}}};
    if (!report.files.empty())
        scene.title +=
            " of " + elided(report.files.front().filename().string(), 48) +
            (report.files.size() > 1 ? fmt::format(" and {} more", report.files.size() - 1) : "");
    if (report.nanCount + report.infinityCount > 0)
        scene.subtitle += fmt::format(", of which {} NaN and {} infinite are left out",
                                      report.nanCount, report.infinityCount);
    drawBins(scene, histogram);

    const double tallest = std::max(10.0, static_cast<double>(std::ranges::max(histogram.counts)));
    const double laneRatio = std::pow(tallest / histogramFloor, 0.06);
    const auto lanes = static_cast<double>(report.observers.size());
    Extent values{histogram.min, histogram.max};
    for (std::size_t index = 0; index < report.observers.size(); ++index)
        drawRange(scene, report.observers[index], nthInk(index),
                  tallest * std::pow(laneRatio, lanes - static_cast<double>(index)), values);
    std::vector<std::string> recipes;
    for (const RecipeFinding& finding : report.recipes) {
        if (finding.sqnrDb)
            recipes.push_back(finding.recipe->name + ' ' + formatDecibels(*finding.sqnrDb));
    }
    if (!recipes.empty())
        scene.findings.push_back("SQNR of the recipes: " + joinText(recipes, ", ") + ".");
    scene.notes.emplace_back("Each line is an observer's range, with the SQNR that follows.");
    if (std::ranges::any_of(report.observers,
                            [](const auto& one) { return one.observer.isPerChannel(); }))
        scene.notes.back() += " A per-channel one's spans those of all its channels.";

    const double span = values.high - values.low;
    scene.x = {.title = "Value",
               .field = "centre",
               .scale = Scale::Linear,
               .low = values.low - 0.03 * span,
               .high = values.high + 0.03 * span};
    scene.y = {.title = "Count",
               .field = "count",
               .low = histogramFloor,
               .high = tallest * std::pow(laneRatio, lanes + 1)};
    return scene;
}

} // namespace

SharedScene histogramScene(const TensorReport& report) {
    Scene scene = tensorScene(report);
    scene.name = "histogram";
    return std::make_shared<const Scene>(std::move(scene));
}

} // namespace rafter
