#include "core/analysis/sweep.h"
#include "core/base/text.h"
#include "core/plot/views/relations.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_set>

namespace rafter {

namespace {

constexpr std::size_t labelCharacters = 34;

// On a sweep, only the dimension that varies tells the points apart.
std::string trailLabel(const Workload& workload, const std::string& dimension, bool onlyFamily) {
    if (workload.op() == Operation::Observer || (workload.name.empty() && !onlyFamily))
        return elided(labelOf(workload), labelCharacters);
    const std::string value = fmt::format("{}={}", dimension, dimensionValue(workload, dimension));
    return onlyFamily ? value : elided(workload.name, labelCharacters) + " " + value;
}

} // namespace

std::string MarkerLabel::shownText() const {
    return workload ? elided(labelOf(*workload), labelCharacters) : text;
}

std::vector<MarkerLabel> labelsFor(const std::vector<Row>& rows, const std::vector<Marker>& markers,
                                   const std::vector<std::size_t>& primary,
                                   const std::vector<Trail>& trails) {
    std::vector<const Trail*> trailOf(markers.size());
    for (const Trail& trail : trails) {
        for (const std::size_t index : trail.markers)
            trailOf[index] = &trail;
    }
    struct Contender {
        int rank;
        double seconds;
        std::size_t marker;
    };
    std::vector<Contender> candidates;
    Contender* lowest = nullptr;
    double lowestFraction = 1;
    candidates.reserve(primary.size());
    for (const std::size_t index : primary) {
        const Row& row = rows[markers[index].row];
        const Trail* trail = trailOf[index];
        if (markers[index].style.dimmed)
            continue;
        const bool end =
            trail && (trail->markers.front() == index || trail->markers.back() == index);
        // Inside a trail the short cases come first, because the long ones crowd under the roof.
        const double seconds = *row.bestSeconds() * static_cast<double>(row.workload.count);
        candidates.push_back({markers[index].style.flagged ? 0
                              : trail && !end              ? 3
                                                           : 2,
                              trail && !end ? -seconds : seconds, index});
        if (const double fraction = row.fractionOfRoof().value_or(1); fraction < lowestFraction) {
            lowest = &candidates.back();
            lowestFraction = fraction;
        }
    }
    if (lowest)
        lowest->rank = 1;
    std::ranges::stable_sort(
        candidates, {}, [](const Contender& one) { return std::pair(one.rank, -one.seconds); });

    const bool onlyFamily = isOneFamily(trails, rows, markers);
    std::vector<MarkerLabel> labels;
    if (candidates.size() > mostRelatedMarkers) {
        labels.reserve(candidates.size());
        for (const Contender& candidate : candidates)
            labels.push_back({candidate.marker, {}, &rows[markers[candidate.marker].row].workload});
        return labels;
    }
    std::unordered_set<std::string> seen;
    std::set<std::pair<double, double>> places;
    for (const Contender& candidate : candidates) {
        const Workload& workload = rows[markers[candidate.marker].row].workload;
        const Trail* trail = trailOf[candidate.marker];
        std::string text = trail ? trailLabel(workload, trail->dimension, onlyFamily)
                                 : elided(labelOf(workload), labelCharacters);
        const Xy at = markers[candidate.marker].at;
        // Among several sweeps, labels inside each would bury the points.
        const bool inner = candidate.rank == 3 && !onlyFamily && trails.size() > 4;
        if (!inner && !seen.contains(text) && places.emplace(at.x, at.y).second)
            labels.push_back({candidate.marker, *seen.insert(std::move(text)).first});
    }
    return labels;
}

} // namespace rafter
