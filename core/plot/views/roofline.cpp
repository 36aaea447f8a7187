#include "core/base/text.h"
#include "core/base/units.h"
#include "core/plot/scene.h"
#include "core/plot/views/relations.h"
#include "core/plot/views/roofs.h"
#include "core/plot/views/row_text.h"
#include "core/plot/views/subject.h"
#include "core/workload/words.h"

#include <fmt/format.h>

namespace rafter {
namespace {

std::optional<std::string> whyOffRoofline(const Row& row) {
    if (row.status != Status::Ok)
        return nameOf(row.status);
    if (!hasPlottableTime(row))
        return "with neither a measurement nor roofs";
    if (row.workload.hasUnknownFlops())
        return "whose FLOPs were not counted (see the bandwidth view)";
    if (row.flops <= 0)
        return "without arithmetic (see the bandwidth view)";
    if (!isPlottable(row.intensity()) || !isPlottable(row.flops / *row.bestSeconds()))
        return "without a byte count";
    return std::nullopt;
}

void addKeyOnce(Scene& scene, const LegendEntry& key) {
    if (std::ranges::count(scene.legend, key.text, &LegendEntry::text) == 0)
        scene.legend.push_back(key);
}

// A profiler counts traffic at each level, which gives a kernel up to three intensities.
void addCacheMarkers(Scene& scene, Panel& panel, const std::vector<Row>& rows, Extent& intensity) {
    struct Level {
        const char* figure;
        const char* name;
        Ink ink;
        MarkerShape shape;
    };
    std::vector<std::size_t> outer = everyMarker(panel.markers);
    std::erase_if(outer, [&](std::size_t index) { return !rows[panel.markers[index].row].result; });
    const std::size_t primaryCount = panel.markers.size();
    for (const Level& level : {Level{figure::l2Bytes, "L2", Ink::Sky, MarkerShape::RightTriangle},
                               Level{figure::l1Bytes, "L1", Ink::Olive, MarkerShape::Saltire}}) {
        const std::size_t before = panel.markers.size();
        for (std::size_t& index : outer) {
            const Row& row = rows[panel.markers[index].row];
            if (!row.result->figures.contains(level.figure))
                continue;
            Marker marker = panel.markers[index];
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
        addKeyOnce(scene,
                   {fmt::format("at {}", level.name), Swatch::Marker, {level.ink, level.shape}});
    }
    if (panel.markers.size() > primaryCount)
        addOnce(scene.notes, "Joined markers are one kernel, by its traffic at L1, at L2 and, "
                             "in the colour of its recipe, at DRAM.");
}

void relateMarkers(Scene& scene, Panel& panel, const std::vector<Row>& rows,
                   const FigureSpec& figure) {
    const RooflineSpec& spec = figure.roofline;
    std::vector<std::size_t> primary = everyMarker(panel.markers);
    if (figure.baselineRun != 0)
        panel.links = linksFromRun(figure.baselineRun, rows, panel.markers);
    const bool joinsRuns = !panel.links.empty();
    for (const Link& link : panel.links) {
        panel.markers[link.from].style.ink = Ink::Slate;
        std::erase(primary, link.from);
    }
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
    if (joinsRuns) {
        addKeyOnce(
            scene,
            {fmt::format("from run {}, in grey", figure.baselineRun), Swatch::Arrow, {Ink::Muted}});
        return;
    }
    if (spec.arrows && figure.colourBy != ColourBy::Run) // they would join two runs
        panel.links = linksBetween(rows, panel.markers, primary);
    const auto has = [&](LinkKind kind) {
        return std::ranges::find(panel.links, kind, &Link::kind) != panel.links.end();
    };
    if (std::ranges::count(panel.links, false, &Link::repeat) > std::ptrdiff_t{mostLinksInView})
        return;
    if (has(LinkKind::Arrow))
        addKeyOnce(scene, {"baseline to quantized", Swatch::Arrow, {Ink::Muted}});
    if (has(LinkKind::Dotted))
        addKeyOnce(scene, {"same layer", Swatch::Line, {Ink::Muted}, Dash::Dotted});
}

// So that the axes stand still while the slider moves the points.
void includeEveryStep(const std::vector<Row>& rows, const std::vector<std::size_t>& drawable,
                      const FigureSpec& spec, Extent& intensity, Extent& rate) {
    RowFilter everyStep = spec.filter;
    everyStep.tokens.reset();
    everyStep.search.clear();
    const SiftedRows sifted = spec.index->sift(rows, everyStep);
    for (const std::size_t index : drawable) {
        if (sifted.visibility[index] == Visibility::Hidden)
            continue;
        intensity.include(rows[index].intensity());
        rate.include(rows[index].flops / *rows[index].bestSeconds());
    }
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

// Recipes of one unnamed shape lie close together, where a label would only be in the way.
void moveSoleLabelToSubtitle(Scene& scene, const std::vector<Row>& rows,
                             const std::vector<std::size_t>& shown, const FigureSpec& spec) {
    const auto layerOf = [&](std::size_t row) { return spec.index->valueIndex(Facet::Layer, row); };
    if (shown.size() < 3 || !scene.subtitle.empty() || !rows[shown.front()].workload.name.empty() ||
        std::ranges::any_of(
            shown, [&](std::size_t row) { return layerOf(row) != layerOf(shown.front()); }))
        return;
    scene.subtitle = "; " + labelOf(rows[shown.front()].workload);
    for (Panel& panel : scene.panels)
        panel.labels.clear();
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
    std::vector<std::size_t> drawable;
    std::map<std::string, std::size_t> leftOut;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        if (const std::optional<std::string> reason = whyOffRoofline(rows[index]); !reason)
            drawable.push_back(index);
        else if (!spec.hides(index))
            ++leftOut[*reason];
    }
    const SeriesSet series(rows, drawable, spec);
    const std::vector<std::size_t>& shown = series.shown();
    const auto devices = shownDevicesOf(rows, spec);
    const std::vector<PanelRows> panels = panelRowsOf(rows, shown, devices, spec);
    const auto homeless = std::ranges::count_if(shown, [&](auto row) {
        return spec.index->values(Facet::Device)[spec.index->valueIndex(Facet::Device, row)]
            .empty();
    });
    Scene scene{.title = rooflineTitle(homeless > 0 ? decltype(devices)() : devices),
                .notes = provenanceNotes(rows, spec.index->firstOfEachKind(shown))};
    Extent intensity;
    Extent rate;
    for (const PanelRows& own : panels) {
        Panel& panel = scene.panels.emplace_back(Panel{own.title});
        panel.markers.reserve(own.rows.size());
        for (const std::size_t index : own.rows) {
            const Xy at{rows[index].intensity(), rows[index].flops / *rows[index].bestSeconds()};
            panel.markers.push_back(series.marker(index, at));
            intensity.include(at.x);
            rate.include(at.y);
        }
        orderMarkers(panel.markers, spec);
    }
    series.describeIn(scene);
    sizeByShare(scene, *spec.sifted);
    if (spec.filter.tokens)
        includeEveryStep(rows, drawable, spec, intensity, rate);
    const double rightmost = intensity.high;
    const bool isProfiled =
        std::ranges::any_of(spec.index->firstOfEachKind(), [&](std::size_t row) {
            return rows[row].isImported() ||
                   (rows[row].result && rows[row].result->figures.contains(figure::l2Bytes));
        });
    const std::vector<RoofChoice> roofs = roofChoices(rows, spec);
    for (std::size_t index = 0; index < panels.size(); ++index) {
        Panel& panel = scene.panels[index];
        relateMarkers(scene, panel, rows, spec);
        addRoofs(scene, panel, panels[index], rows, roofs, spec, series, intensity, rate);
        if (isProfiled)
            addCacheMarkers(scene, panel, rows, intensity);
    }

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
    if (homeless > 0 && panels.size() == 1 && !devices.empty())
        scene.notes.push_back(
            fmt::format("These roofs say nothing about the {} of no known device.",
                        countOf(homeless, "point")));
    if (rows.empty())
        scene.notes.emplace_back("Add a workload, such as gemm m=4096 n=4096 k=4096, to place it "
                                 "under these roofs.");
    moveSoleLabelToSubtitle(scene, rows, shown, spec);
    scene.subtitle.insert(0, rooflineSubtitle(scene, shown.size()));
    if (const std::optional<std::int64_t> tokens = spec.index->tokensOf(spec.filter))
        scene.subtitle += ", at " + countOf(*tokens, "token");
    // The roofs' labels get room of their own, to the right of every point.
    if (!shown.empty())
        intensity.include(rightmost * std::pow(rightmost / intensity.low,
                                               panels.front().devices.size() > 1 ? 0.27 : 0.13));
    scene.x = logAxis("Arithmetic intensity (FLOP/byte)", "intensity", intensity);
    scene.y = rateAxis("Throughput", "FLOP/s", "flops_per_second", rate);
    return scene;
}

} // namespace rafter
