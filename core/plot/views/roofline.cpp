#include "core/base/text.h"
#include "core/base/units.h"
#include "core/plot/scene.h"
#include "core/plot/views/relations.h"
#include "core/plot/views/roofs.h"
#include "core/plot/views/row_text.h"
#include "core/plot/views/subject.h"

#include <fmt/format.h>

namespace rafter {
namespace {

std::optional<std::string> whyOffRoofline(const Row& row) {
    if (row.status != Status::Ok)
        return nameOf(row.status);
    if (!hasPlottableTime(row))
        return "with neither a measurement nor roofs";
    if (row.flops <= 0)
        return "without arithmetic (see the bandwidth view)";
    if (!isPlottable(row.intensity()) || !isPlottable(row.flops / *row.bestSeconds()))
        return "without a byte count";
    return std::nullopt;
}

// A profiler counts traffic at each level, which gives a kernel up to three intensities.
void addCacheMarkers(Scene& scene, const std::vector<Row>& rows, Extent& intensity) {
    struct Level {
        const char* figure;
        const char* name;
        Ink ink;
        MarkerShape shape;
    };
    Panel& panel = scene.panels.front();
    std::vector<std::size_t> outer = everyMarker(panel.markers);
    for (const Level& level : {Level{figure::l2Bytes, "L2", Ink::Sky, MarkerShape::RightTriangle},
                               Level{figure::l1Bytes, "L1", Ink::Olive, MarkerShape::Pentagon}}) {
        const std::size_t before = panel.markers.size();
        for (std::size_t& index : outer) {
            Marker marker = panel.markers[index];
            const Row& row = rows[marker.row];
            if (!row.result || !row.result->figures.contains(level.figure))
                continue;
            marker.at.x = row.flops / row.result->figures.at(level.figure);
            if (!isPlottable(marker.at.x))
                continue;
            marker.series = static_cast<std::uint32_t>(scene.seriesNames.size());
            marker.style = {.ink = level.ink,
                            .shape = level.shape,
                            .dimmed = marker.style.dimmed,
                            .imported = marker.style.imported};
            marker.whisker.reset();
            intensity.include(marker.at.x);
            panel.links.push_back({index, panel.markers.size(), LinkKind::Plain});
            index = panel.markers.size();
            panel.markers.push_back(marker);
        }
        if (panel.markers.size() == before)
            continue;
        scene.seriesNames.emplace_back(level.name);
        scene.legend.push_back(
            {fmt::format("at {}", level.name), Swatch::Marker, {level.ink, level.shape}});
    }
    if (panel.markers.size() > outer.size())
        scene.notes.emplace_back("Joined markers are one kernel, by its traffic at L1, at L2 and, "
                                 "in the colour of its recipe, at DRAM.");
}

void relateMarkers(Scene& scene, const std::vector<Row>& rows, const RooflineSpec& spec) {
    Panel& panel = scene.panels.front();
    const std::vector<std::size_t> primary = everyMarker(panel.markers);
    const std::vector<Trail> trails = trailsThrough(rows, panel.markers, primary);
    if (spec.trails) {
        for (const Trail& trail : trails)
            panel.curves.push_back(curveOf(trail, panel.markers, trails.size()));
    }
    if (isOneFamily(trails, rows, panel.markers)) {
        const Workload& swept = rows[panel.markers[trails.front().markers.front()].row].workload;
        scene.subtitle = fmt::format("; {} varies in {}", trails.front().dimension,
                                     shapeWords(swept, {trails.front().dimension}));
    }
    if (spec.labels)
        panel.labels = labelsFor(rows, panel.markers, primary, trails);
    if (spec.arrows)
        panel.links = linksBetween(rows, panel.markers, primary);
    const auto has = [&](LinkKind kind) {
        return std::ranges::find(panel.links, kind, &Link::kind) != panel.links.end();
    };
    if (std::ranges::count(panel.links, false, &Link::repeat) > std::ptrdiff_t{mostLinksInView})
        return;
    if (has(LinkKind::Arrow))
        scene.legend.push_back({"baseline to quantized", Swatch::Arrow, {Ink::Muted}});
    if (has(LinkKind::Dotted))
        scene.legend.push_back({"same layer", Swatch::Line, {Ink::Muted}, Dash::Dotted});
}

std::string rooflineSubtitle(const Scene& scene, std::size_t points) {
    std::set<std::string> origins;
    for (const PlottedRecord& record : scene.records)
        origins.insert(record.source);
    std::string text = points > 0 ? countOf(points, "point") : "No points";
    if (!origins.empty())
        text += " under " + joinedWithAnd({origins.begin(), origins.end()}) + " roofs";
    return text;
}

std::string rooflineTitle(const std::vector<std::shared_ptr<const Device>>& devices) {
    std::vector<std::string> names;
    names.reserve(devices.size());
    for (const auto& device : devices)
        names.push_back(devices.size() > 2 ? shortName(*device) : fullName(*device));
    if (names.size() > 5)
        names = {countOf(names.size(), "device")};
    return names.empty() ? "Roofline" : "Roofline of " + joinedWithAnd(names);
}

} // namespace

Scene rooflineScene(const std::vector<Row>& rows, const FigureSpec& spec) {
    std::vector<std::size_t> shown;
    std::map<std::string, std::size_t> leftOut;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        if (const std::optional<std::string> reason = whyOffRoofline(rows[index]))
            ++leftOut[*reason];
        else
            shown.push_back(index);
    }
    const SeriesSet series(rows, shown, spec);
    const auto devices = devicesOf(rows, spec.devices);
    Scene scene{.title = rooflineTitle(devices), .notes = provenanceNotes(rows, shown)};
    Panel& panel = scene.panels.emplace_back();
    Extent intensity;
    Extent rate;
    for (const std::size_t index : shown) {
        const Xy at{rows[index].intensity(), rows[index].flops / *rows[index].bestSeconds()};
        panel.markers.push_back(series.marker(index, at));
        intensity.include(at.x);
        rate.include(at.y);
    }
    orderMarkers(panel.markers);
    series.describeIn(scene);
    RooflineSpec parts = spec.roofline;
    parts.arrows = parts.arrows && series.colourBy() != ColourBy::Run; // they would join two runs
    relateMarkers(scene, rows, parts);
    const double rightmost = intensity.high;
    addRoofs(scene, rows, spec, series, intensity, rate);
    addCacheMarkers(scene, rows, intensity);

    std::vector<std::string> reasons;
    reasons.reserve(leftOut.size());
    for (const auto& [reason, count] : leftOut)
        reasons.push_back(formatCount(static_cast<double>(count)) + " " + reason);
    const std::string omissions =
        reasons.empty() ? "" : "Not shown: " + joinText(reasons, "; ") + ".";
    if (shown.empty() && scene.records.empty())
        return emptyScene(rows.empty() ? "Add a workload, such as gemm m=4096 n=4096 k=4096, and "
                                         "pick a device to see its roofline."
                                       : "Measure these workloads, or pick a device whose roofs "
                                         "are known. " +
                                             omissions);
    if (!omissions.empty())
        scene.notes.push_back(omissions);
    if (const auto homeless =
            std::ranges::count_if(shown, [&](auto row) { return !rows[row].device; });
        homeless > 0 && !devices.empty())
        scene.notes.push_back(
            fmt::format("These roofs say nothing about the {} of no known device.",
                        countOf(homeless, "point")));
    if (rows.empty())
        scene.notes.emplace_back("Add a workload, such as gemm m=4096 n=4096 k=4096, to place it "
                                 "under these roofs.");
    scene.subtitle.insert(0, rooflineSubtitle(scene, shown.size()));
    // The roofs' labels get room of their own, to the right of every point.
    if (!shown.empty())
        intensity.include(rightmost *
                          std::pow(rightmost / intensity.low, devices.size() > 1 ? 0.27 : 0.13));
    scene.x = logAxis("Arithmetic intensity (FLOP/byte)", "intensity", intensity);
    scene.y = rateAxis("Throughput", "FLOP/s", "flops_per_second", rate);
    return scene;
}

} // namespace rafter
