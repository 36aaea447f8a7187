#include "core/base/statistics.h"
#include "core/base/units.h"
#include "core/plot/scene.h"
#include "core/plot/views/axes.h"
#include "core/plot/views/relations.h"
#include "core/plot/views/row_text.h"
#include "core/plot/views/series.h"

#include <fmt/format.h>

namespace rafter {
namespace {

constexpr double shadedError = 0.25;

double estimateError(const Row& row) {
    return std::abs(row.estimate->seconds / *row.measuredSeconds() - 1);
}

std::string accuracySummary(const std::vector<Row>& rows, const std::vector<std::size_t>& shown) {
    std::vector<double> errors;
    double covered = 0;
    for (const std::size_t index : shown) {
        const Row& row = rows[index];
        const double measured = *row.measuredSeconds();
        errors.push_back(estimateError(row));
        if (measured >= row.estimate->lowSeconds && measured <= row.estimate->highSeconds)
            ++covered;
    }
    std::string text =
        fmt::format("{}: median error {}, 90th percentile {}", countOf(shown.size(), "point"),
                    formatPercent(quantileOf(errors, 0.5)), formatPercent(quantileOf(errors, 0.9)));
    if (rows[shown.front()].estimate->hasInterval())
        text += fmt::format("; {:.0f}% lie inside their 80% interval",
                            100 * covered / static_cast<double>(shown.size()));
    return text;
}

// The worst misses are the ones to name.
std::vector<MarkerLabel> outlierLabels(const std::vector<Row>& rows,
                                       const std::vector<Marker>& markers) {
    std::vector<std::size_t> outliers = everyMarker(markers);
    const auto errorOf = [&](std::size_t index) { return estimateError(rows[markers[index].row]); };
    if (markers.size() > 10)
        std::erase_if(outliers, [&](std::size_t index) { return errorOf(index) <= shadedError; });
    std::vector<MarkerLabel> labels = labelsFor(rows, markers, outliers);
    std::ranges::stable_sort(labels, {},
                             [&](const MarkerLabel& label) { return -errorOf(label.marker); });
    return labels;
}

} // namespace

Scene accuracyScene(const std::vector<Row>& rows, const FigureSpec& spec) {
    std::vector<std::size_t> drawable;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const Row& row = rows[index];
        if (hasPlottableTime(row) && row.cleanSeconds() && row.estimate &&
            isPlottable(row.estimate->seconds))
            drawable.push_back(index);
    }
    const SeriesSet series(rows, drawable, spec);
    const std::vector<std::size_t>& shown = series.shown();
    std::set<Basis> bases;
    for (const std::size_t index : shown)
        bases.insert(rows[index].estimate->basis);
    if (shown.empty())
        return emptyScene("Measure some workloads, or import timings from a known device, to see "
                          "how close their estimates come.");

    Scene scene{.title = "Estimated against measured time",
                .subtitle = accuracySummary(rows, shown),
                .notes = provenanceNotes(rows, shown)};
    if (const auto note = basisNote(bases))
        scene.notes.push_back(*note);
    Extent seconds;
    for (const PanelRows& own : panelRowsOf(rows, shown, shownDevicesOf(rows, spec), spec)) {
        if (own.rows.empty())
            continue;
        Panel& panel = scene.panels.emplace_back(Panel{own.title});
        for (const std::size_t index : own.rows) {
            const Xy at{*rows[index].measuredSeconds(), rows[index].estimate->seconds};
            Marker& marker = panel.markers.emplace_back(series.marker(index, at));
            if (const std::optional<Whisker> upright = whiskerOf(rows[index], {at.y, at.x}))
                marker.whisker = {{upright->low.y, at.y}, {upright->high.y, at.y}};
            seconds.include(at.x);
            seconds.include(at.y);
        }
        orderMarkers(panel.markers, spec);
        panel.labels = outlierLabels(rows, panel.markers);
        panel.areas.push_back({{{farBelow, farBelow * (1 - shadedError)},
                                {farAbove, farAbove * (1 - shadedError)},
                                {farAbove, farAbove * (1 + shadedError)},
                                {farBelow, farBelow * (1 + shadedError)}},
                               Ink::Muted,
                               0.13});
        panel.curves.push_back({{{farBelow, farBelow}, {farAbove, farAbove}}, Ink::Muted, 1.2});
    }
    series.describeIn(scene);
    std::erase_if(scene.legend, [](const LegendEntry& key) { return key.text == measuredKeyText; });
    scene.legend.push_back({"exact", Swatch::Line, {Ink::Muted}});
    scene.legend.push_back({"within 25%", Swatch::Band, {Ink::Muted}});
    scene.x = logAxis("Measured time", "measured_seconds", seconds, TickUnit::Seconds);
    scene.y = logAxis("Estimated time", "estimate_seconds", seconds, TickUnit::Seconds);
    return scene;
}

} // namespace rafter
