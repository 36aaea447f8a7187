#include "core/plot/scenes.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/plot/views/recipe_styles.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

// It comes first, since a figure with little room drops its last notes.
void noteDisturbance(const std::vector<Row>& rows, Scene& scene) {
    const auto disturbed = std::ranges::count_if(rows, &Row::isDisturbed);
    if (disturbed == 0)
        return;
    const auto timed = std::ranges::count_if(
        rows, [](const Row& row) { return row.measuredSeconds().has_value(); });
    const std::string count =
        fmt::format("Other programs disturbed {} of {}.",
                    formatCount(static_cast<double>(disturbed)), countOf(timed, "time"));
    if (scene.isEmpty())
        scene.hint += " " + count;
    else
        scene.notes.insert(scene.notes.begin(),
                           count +
                               " Such a time is marked or left out, and no conclusion uses it.");
}

// From places among the filtered rows to places among all.
void restoreRowIndices(Scene& scene, std::vector<std::size_t> places) {
    const auto origins = std::make_shared<const std::vector<std::size_t>>(std::move(places));
    for (Panel& panel : scene.panels) {
        for (Marker& marker : panel.markers)
            marker.row = static_cast<std::uint32_t>((*origins)[marker.row]);
        if (!panel.probe)
            continue;
        panel.probe = [origins, inner = std::move(panel.probe)](Xy at) {
            std::optional<Probe> probe = inner(at);
            if (probe && probe->row)
                probe->row = (*origins)[*probe->row];
            return probe;
        };
    }
}

void pinLabels(Scene& scene, const FigureSpec& spec) {
    std::set<std::string> layers;
    for (const auto& [key, pinned] : spec.pinnedLabels)
        layers.insert(pinned.layer);
    for (Panel& panel : scene.panels) {
        std::set<std::uint32_t> done; // a profiled row has a marker for each memory level
        for (std::size_t marker = 0; marker < panel.markers.size(); ++marker) {
            const std::uint32_t row = panel.markers[marker].row;
            const std::string& layer =
                spec.index->values(Facet::Layer)[spec.index->valueIndex(Facet::Layer, row)];
            const auto pinned = layers.contains(layer)
                                    ? spec.pinnedLabels.find(rowKeyOf((*scene.rows)[row]))
                                    : spec.pinnedLabels.end();
            if (pinned == spec.pinnedLabels.end() || !done.insert(row).second)
                continue;
            const auto own = std::ranges::find(panel.labels, marker, &MarkerLabel::marker);
            MarkerLabel label = own == panel.labels.end()
                                    ? MarkerLabel{marker, {}, &(*scene.rows)[row].workload}
                                    : *own;
            label.pinnedAt = {pinned->second.right, pinned->second.down};
            panel.labels.insert(panel.labels.begin(), std::move(label));
        }
    }
}

std::string asSentence(std::string_view text) {
    text = trimmed(text);
    return text.empty() || text.ends_with('.') ? std::string(text) : std::string(text) + '.';
}

} // namespace

SharedScene hintScene(std::string hint) {
    return std::make_shared<const Scene>(emptyScene(std::move(hint)));
}

SharedScene buildScene(const SharedRows& rows, const FigureSpec& spec) {
    ViewRows own = viewRowsOf(rows, spec);
    const View& view = viewOf(spec.view);
    const std::vector<Visibility>& visibility = own.spec.sifted->visibility;
    const Visibility least = view.offers(View::Subject) ? Visibility::Shown : Visibility::Unmatched;
    const bool hidesAll = !visibility.empty() && std::ranges::max(visibility) < least;
    Scene scene =
        hidesAll ? emptyScene("No row passes the filter.") : view.build(*own.rows, own.spec);
    scene.name = nameOf(spec.view);
    scene.showsLegend = spec.showsLegend;
    scene.showsNotes = spec.showsNotes;
    const bool mayBeDisturbed =
        hidesAll || !own.origins.empty() ||
        std::ranges::any_of(own.spec.index->firstOfEachKind(),
                            [&](std::size_t row) { return (*own.rows)[row].isDisturbed(); });
    if (mayBeDisturbed && spec.view != ViewKind::Serving) // which shows no row
        noteDisturbance(*own.rows, scene);
    scene.rows = own.origins.empty() && !hidesAll ? own.rows : rows;
    if (!own.origins.empty())
        restoreRowIndices(scene, std::move(own.origins));
    if (view.offers(View::Points) && !spec.pinnedLabels.empty())
        pinLabels(scene, own.spec);
    return std::make_shared<const Scene>(std::move(scene));
}

std::string captionOf(const Scene& scene) {
    Names sentences;
    addOnce(sentences, asSentence(scene.title));
    addOnce(sentences, asSentence(scene.subtitle));
    Names keys;
    for (const LegendEntry& entry : scene.legend)
        addOnce(keys, entry.hidden ? "" : describeKey(entry));
    addOnce(sentences, keys.empty() ? "" : "Key: " + joinText(keys, "; ") + ".");
    for (const Names* lines : {&scene.findings, &scene.notes}) {
        for (const std::string& line : *lines)
            addOnce(sentences, asSentence(line));
    }
    return joinText(sentences, " ");
}

} // namespace rafter
