#include "core/base/units.h"
#include "core/plot/scene.h"
#include "core/plot/views/relations.h"
#include "core/plot/views/roofs.h"
#include "core/plot/views/row_text.h"
#include "core/workload/geometry.h"

#include <fmt/format.h>

namespace rafter {
namespace {

bool onlyMovesData(const Row& row) {
    return row.workload.isStream();
}

// An observer may read its tensor twice, and what must fit a cache is the tensor.
double workingSetBytes(const Row& row) {
    const auto* observer = std::get_if<ObserverSpec>(&row.workload.shape);
    return observer ? static_cast<double>(elementCount(*observer)) * bitsOf(observer->type) / 8
                    : row.bytes;
}

std::vector<std::size_t> bandwidthRows(const std::vector<Row>& rows) {
    std::vector<std::size_t> shown;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const Row& row = rows[index];
        const bool onMemory = !row.bound || row.bound->limit == Limit::Memory || onlyMovesData(row);
        if (onMemory && hasPlottableTime(row) && isPlottable(row.bytes))
            shown.push_back(index);
    }
    return shown;
}

std::string cacheSizeText(double bytes) {
    constexpr double mebibyte = 1 << 20;
    return bytes < mebibyte ? fmt::format("{:.4g} KiB", bytes / 1024)
                            : fmt::format("{:.4g} MiB", bytes / mebibyte);
}

void addMemoryLevels(Scene& scene, Panel& panel, const Device& device, const std::string& prefix,
                     std::optional<Ink> ink, bool showsLink, Extent& size, Extent& rate) {
    std::vector<RoofChoice> everyRoof;
    everyRoof.reserve(device.roofs.size());
    for (const Roof& roof : device.roofs)
        everyRoof.push_back({roof.name, roof.kind, roof.name != linkRoof || showsLink});
    for (const RoofLine& line : roofLines(device, RoofKind::Memory, everyRoof, {})) {
        const Roof& roof = line.roof();
        // A cache's roof holds only for what fits in it.
        const auto cache = std::ranges::find(device.caches, roof.name, &CacheLevel::name);
        const bool cached = cache != device.caches.end() && isPlottable(cache->bytes);
        panel.curves.push_back(
            {{{farBelow, roof.perSecond}, {cached ? cache->bytes : farAbove, roof.perSecond}},
             ink.value_or(cached ? Ink::Muted : Ink::Text),
             cached ? 1.2 : 1.8,
             line.dash,
             1,
             prefix + line.label});
        rate.include(roof.perSecond * 1.15);
        scene.records.push_back({.kind = "memory-roof",
                                 .name = roof.name,
                                 .device = device.id,
                                 .source = nameOf(roof.origin),
                                 .value = roof.perSecond});
    }
    for (const CacheLevel& cache : device.caches) {
        if (!isPlottable(cache.bytes))
            continue;
        panel.curves.push_back({{{cache.bytes, farBelow}, {cache.bytes, farAbove}},
                                ink.value_or(Ink::Muted),
                                1,
                                Dash::Dotted,
                                0.9,
                                fmt::format("{}{} holds {}", prefix, levelName(cache.name),
                                            cacheSizeText(cache.bytes)),
                                LabelEnd::First});
        size.include(cache.bytes / 6);
        size.include(cache.bytes * 3);
        scene.records.push_back(
            {.kind = "cache", .name = cache.name, .device = device.id, .value = cache.bytes});
    }
}

void addTrailsAndLabels(Panel& panel, const std::vector<Row>& rows) {
    std::vector<std::size_t> loose = everyMarker(panel.markers);
    const std::vector<Trail> trails = trailsThrough(rows, panel.markers, loose);
    for (const Trail& trail : trails) {
        panel.curves.push_back(curveOf(trail, panel.markers, trails.size()));
        // The legend and the axis already say all about a point on a trail.
        std::erase_if(loose, [&](std::size_t index) {
            return std::ranges::find(trail.markers, index) != trail.markers.end();
        });
    }
    panel.labels = labelsFor(rows, panel.markers, loose);
}

} // namespace

Scene bandwidthScene(const std::vector<Row>& rows, const FigureSpec& spec) {
    const SeriesSet series(rows, bandwidthRows(rows), spec);
    const std::vector<std::size_t>& shown = series.shown();
    if (shown.empty())
        return emptyScene(
            "This view shows the workloads whose bound is set by memory. Add some, such as "
            "observer kind=minmax,histogram shape=3x512x512, or the observers suite.");

    const auto devices = shownDevicesOf(rows, spec);
    const auto linked = std::ranges::count(
        shown, Operation::AllReduce, [&](std::size_t index) { return rows[index].workload.op(); });
    const char* limit = linked == 0                   ? "memory"
                        : linked == std::ssize(shown) ? "the link"
                                                      : "memory or the link";
    Scene scene{.title = "Bandwidth against size",
                .subtitle = countOf(shown.size(), "point"),
                .notes = provenanceNotes(rows, shown)};
    if (std::ranges::all_of(shown,
                            [&](std::size_t index) { return rows[index].bound.has_value(); }))
        scene.subtitle += std::string(" whose bound is set by ") + limit;
    if (devices.size() == 1)
        scene.title += " on " + fullName(*devices.front());
    Extent size;
    Extent rate;
    for (const PanelRows& own : panelRowsOf(rows, shown, devices, spec)) {
        Panel& panel = scene.panels.emplace_back(Panel{own.title});
        for (const std::size_t index : own.rows) {
            const Xy at{workingSetBytes(rows[index]),
                        rows[index].bytes / *rows[index].bestSeconds()};
            panel.markers.push_back(series.marker(index, at));
            size.include(at.x);
            rate.include(at.y);
        }
        orderMarkers(panel.markers, spec);
        addTrailsAndLabels(panel, rows);
        const bool several = own.devices.size() > 1;
        for (const auto& device : own.devices)
            addMemoryLevels(scene, panel, *device, several ? shortName(*device) + " " : "",
                            several ? std::optional(series.deviceInk(device->id)) : std::nullopt,
                            linked > 0, size, rate);
    }
    series.describeIn(scene);
    sizeByShare(scene, *spec.sifted);
    for (LegendEntry& key : scene.legend) {
        if (key.style.flagged)
            key.text = "above the DRAM roof";
    }
    scene.x = logAxis("Size of the data", "bytes", size, TickUnit::Bytes);
    scene.y = rateAxis("Bandwidth", "B/s", "bytes_per_second", rate);
    return scene;
}

} // namespace rafter
