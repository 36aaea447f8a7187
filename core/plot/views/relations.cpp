#include "core/plot/views/relations.h"

#include "core/analysis/sweep.h"
#include "core/base/units.h"
#include "core/plot/views/subject.h"
#include "core/workload/fused_sizes.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

namespace rafter {
namespace {

// Measured, imported and predicted times are never joined.
std::string placeKey(const Row& row, const Workload& workload) {
    return fmt::format("{} {} {} {} {}", row.device ? row.device->id : "", row.distinctProvider(),
                       row.measuredSeconds().has_value(), row.isImported(), caseKey(workload));
}

std::optional<std::pair<Workload, LinkKind>> linkSource(const Row& row) {
    Workload source = row.workload;
    if (hasOwnCacheType(source))
        return std::pair(baselineOf(source, row.baseline()), LinkKind::Arrow);
    if (!source.hasWeights())
        return std::nullopt;
    if (source.isLowered()) {
        source.conv().lowering = Lowering::Conv;
        return std::pair(source, LinkKind::Dotted);
    }
    if (source.fusion == Fusion::Unfused) {
        source.fusion = Fusion::Fused;
        return std::pair(source, LinkKind::Dotted);
    }
    if (!source.recipe || !source.recipe->isQuantized())
        return std::nullopt;
    return std::pair(baselineOf(source, row.baseline()), LinkKind::Arrow);
}

// Between two forms of one recipe. Borrowed estimates of a lowering differ by an assumed factor.
std::string ratioTag(const Row& from, const Row& to) {
    const bool isKnown =
        to.measuredSeconds()
            ? timedAlike(*from.run, *to.run)
            : from.estimate && to.estimate &&
                  !(to.workload.isLowered() && (from.estimate->borrowed || to.estimate->borrowed));
    return isKnown ? formatRatio(*from.bestSeconds() / *to.bestSeconds()) : "";
}

std::vector<Trail> trailsAlong(const std::string& dimension, const std::vector<Row>& rows,
                               const std::vector<Marker>& markers,
                               const std::vector<std::size_t>& primary) {
    std::map<std::string, std::map<std::int64_t, std::size_t>> families;
    for (const std::size_t index : primary) {
        const Workload& workload = rows[markers[index].row].workload;
        if (!hasDimension(workload, dimension) || rows[markers[index].row].isDisturbed())
            continue;
        std::string key = std::to_string(markers[index].series);
        for (const Word& word : toWordLine(workload).words) {
            if (word.key != dimensionNamed(workload, dimension).word)
                key += fmt::format(" {}={}", word.key, word.value);
        }
        families[key][dimensionValue(workload, dimension)] = index;
    }
    std::vector<Trail> trails;
    for (const auto& [key, family] : families) {
        if (family.size() < 3)
            continue;
        Trail& trail = trails.emplace_back(Trail{dimension});
        for (const auto& [value, index] : family)
            trail.markers.push_back(index);
    }
    return trails;
}

} // namespace

std::vector<Link> linksBetween(const std::vector<Row>& rows, const std::vector<Marker>& markers,
                               const std::vector<std::size_t>& primary) {
    if (primary.size() > mostRelatedMarkers)
        return {};
    std::unordered_map<std::string, std::size_t> byPlace;
    std::unordered_map<const Result*, std::size_t> byResult;
    for (const std::size_t index : primary) {
        const Row& row = rows[markers[index].row];
        if (row.isDisturbed())
            continue;
        byResult.emplace(row.result.get(), index);
        byPlace.emplace(row.workload.name + '\n' + placeKey(row, row.workload), index);
    }
    std::vector<Link> links;
    std::unordered_set<std::string> drawn;
    for (const std::size_t index : primary) {
        const Row& row = rows[markers[index].row];
        const auto source = linkSource(row);
        if (!source || row.isDisturbed())
            continue;
        const auto alike = byPlace.find(row.workload.name + '\n' + placeKey(row, source->first));
        std::optional<std::size_t> other =
            alike == byPlace.end() ? std::nullopt : std::optional(alike->second);
        // An arrow between times starts at the very one that the speed-up is against.
        if (source->second == LinkKind::Arrow && row.measuredSeconds() &&
            (!other || rows[markers[*other].row].result != row.baselineResult)) {
            const auto used =
                row.baselineResult ? byResult.find(row.baselineResult.get()) : byResult.end();
            other = used == byResult.end() ? std::nullopt : std::optional(used->second);
        }
        if (!other)
            continue;
        Link link{*other, index, source->second};
        if (link.kind == LinkKind::Dotted && source->first.fusion != row.workload.fusion)
            std::swap(link.from, link.to);
        if (link.kind == LinkKind::Dotted)
            link.tag = ratioTag(rows[markers[link.from].row], rows[markers[link.to].row]);
        else if (row.speedup)
            link.tag = formatRatio(row.speedup->value);
        link.repeat =
            !markers[index].style.dimmed && !drawn.insert(placeKey(row, row.workload)).second;
        links.push_back(std::move(link));
    }
    return links;
}

std::vector<Link> linksFromRun(std::int64_t runId, const std::vector<Row>& rows,
                               const std::vector<Marker>& markers) {
    if (markers.size() > mostRelatedMarkers)
        return {};
    const auto keyOf = [](const Row& row) { return row.device->id + ' ' + toWords(row.workload); };
    const auto isTimed = [](const Row& row) { return row.cleanSeconds() && row.device && row.run; };
    std::unordered_map<std::string, std::size_t> pinned;
    for (std::size_t index = 0; index < markers.size(); ++index) {
        if (const Row& row = rows[markers[index].row]; isTimed(row) && row.run->id == runId)
            pinned.emplace(keyOf(row), index);
    }
    std::vector<Link> links;
    for (std::size_t index = 0; index < markers.size(); ++index) {
        const Row& row = rows[markers[index].row];
        const auto from =
            isTimed(row) && row.run->id != runId ? pinned.find(keyOf(row)) : pinned.end();
        if (from != pinned.end())
            links.push_back({from->second, index, LinkKind::Arrow,
                             ratioTag(rows[markers[from->second].row], row)});
    }
    return links;
}

std::vector<Trail> trailsThrough(const std::vector<Row>& rows, const std::vector<Marker>& markers,
                                 const std::vector<std::size_t>& primary) {
    if (primary.size() > mostRelatedMarkers)
        return {};
    std::vector<std::string> dimensions;
    for (const std::size_t index : primary) {
        for (std::string& dimension : dimensionsOf(rows[markers[index].row].workload)) {
            if (std::ranges::find(dimensions, dimension) == dimensions.end())
                dimensions.push_back(std::move(dimension));
        }
    }
    // A marker joins one trail at most, or a grid of shapes would become a net.
    std::vector<Trail> chosen;
    std::vector<std::size_t> loose = primary;
    for (const std::string& dimension : dimensions) {
        std::vector<Trail> trails = trailsAlong(dimension, rows, markers, loose);
        std::unordered_set<std::size_t> joined;
        for (Trail& trail : trails) {
            joined.insert(trail.markers.begin(), trail.markers.end());
            chosen.push_back(std::move(trail));
        }
        std::erase_if(loose, [&](std::size_t index) { return joined.contains(index); });
    }
    return chosen;
}

bool isOneFamily(const std::vector<Trail>& trails, const std::vector<Row>& rows,
                 const std::vector<Marker>& markers) {
    const auto firstOf = [&](const Trail& trail) -> const Workload& {
        return rows[markers[trail.markers.front()].row].workload;
    };
    return !trails.empty() && std::ranges::all_of(trails, [&](const Trail& trail) {
        return isSameShape(firstOf(trail), firstOf(trails.front()), {trail.dimension});
    });
}

Curve curveOf(const Trail& trail, const std::vector<Marker>& markers, std::size_t trailCount) {
    Curve curve{.ink = markers[trail.markers.front()].style.ink, .width = 1.2, .opacity = 0.1};
    for (const std::size_t index : trail.markers) {
        curve.points.push_back(markers[index].at);
        if (!markers[index].style.dimmed)
            curve.opacity = trailCount > 12 ? 0.25 : 0.5;
    }
    return curve;
}

std::vector<std::size_t> everyMarker(const std::vector<Marker>& markers) {
    std::vector<std::size_t> indices(markers.size());
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

} // namespace rafter
