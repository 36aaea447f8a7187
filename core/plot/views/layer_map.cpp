#include "core/advice/advice_parts.h"
#include "core/advice/recommendation.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/plot/scene.h"
#include "core/plot/views/row_text.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

constexpr std::size_t mostMappedLayers = 16;

// Where the baseline is advised, the map shows what each layer's best recipe would do.
const Candidate& mappedCandidate(const LayerAdvice& layer, const std::optional<Recipe>& recipe) {
    if (!recipe)
        return layer.best();
    const auto own = std::ranges::find(layer.candidates, recipe, [](const Candidate& candidate) {
        return candidate.row.workload.recipe;
    });
    return own == layer.candidates.end() ? layer.baseline() : *own;
}

// By their share of the first step.
Names longestLayerNames(const DeviceAdvice& advice, const ModelStep& first) {
    std::vector<const LayerAdvice*> layers;
    layers.reserve(advice.layers.size());
    for (const LayerAdvice& layer : advice.layers)
        layers.push_back(&layer);
    std::ranges::stable_sort(layers, std::greater(), [&](const LayerAdvice* layer) {
        return layer->step == first ? layer->share : 0;
    });
    Names names;
    for (const LayerAdvice* layer : layers) {
        if (names.size() < mostMappedLayers)
            addOnce(names, labelOf(layer->baseline().row.workload));
    }
    return names;
}

struct MappedCell {
    Probe probe;
    std::vector<Workload> selects; // the first of these that the session has
};

MappedCell mappedCell(const LayerAdvice& layer, const Candidate& used) {
    const Row& row = used.row;
    Names lines{elided(labelOf(row.workload), 80), caseKey(row.workload)};
    if (layer.share > 0)
        lines.push_back(
            fmt::format("{} of the step in {}", formatPercent(layer.share), row.baseline().name));
    if (row.hasVerdict())
        lines.push_back(fmt::format("{}: {}", speedupText(*row.speedup), verdictLabel(row)));
    addOnce(lines, layer.why);
    return {{std::move(lines)}, {row.workload, layer.baseline().row.workload}};
}

std::function<std::optional<Probe>(Xy)> cellProbe(std::map<std::pair<long, long>, MappedCell> cells,
                                                  SharedRows rows, std::string deviceId) {
    return [cells = std::move(cells), rows = std::move(rows),
            deviceId = std::move(deviceId)](Xy at) -> std::optional<Probe> {
        const auto cell = cells.find({std::lround(-at.x), std::lround(-at.y)});
        if (cell == cells.end())
            return std::nullopt;
        Probe probe = cell->second.probe;
        for (const Workload& workload : cell->second.selects) {
            const auto row = std::ranges::find_if(*rows, [&](const Row& one) {
                return one.workload == workload && one.device && one.device->id == deviceId;
            });
            if (!probe.row && row != rows->end())
                probe.row = row - rows->begin();
        }
        return probe;
    };
}

Scene mapOfLayers(const DeviceAdvice& advice, const std::optional<Recipe>& recipe,
                  const SharedRows& rows) {
    std::set<ModelStep> steps;
    for (const LayerAdvice& layer : advice.layers)
        steps.insert(layer.step);
    const Names names = longestLayerNames(advice, *steps.begin());
    Scene scene{.title = fmt::format("Speed-up of each layer in {} on {}",
                                     recipe ? recipe->label() : "its best recipe",
                                     shortName(*advice.device)),
                .panels = {{}},
                .rows = rows};
    // Categories lie at 0, -1 and so on, so x runs backwards.
    scene.x = {.title = steps.begin()->tokens > 0 ? "Tokens in a step" : "",
               .field = "tokens",
               .scale = Scale::Category,
               .low = 0.5,
               .high = 0.5 - static_cast<double>(steps.size())};
    scene.y = {.field = "layer",
               .scale = Scale::Category,
               .low = 0.5 - static_cast<double>(names.size()),
               .high = 0.5,
               .categories = names};
    for (const ModelStep& step : steps)
        scene.x.categories.push_back(stepText(step));

    Panel& panel = scene.panels.front();
    HeatMap& map = panel.heatMap.emplace();
    for (std::size_t edge = 0; edge <= steps.size(); ++edge)
        map.xEdges.push_back(0.5 - static_cast<double>(edge));
    for (std::size_t edge = 0; edge <= names.size(); ++edge)
        map.yEdges.push_back(0.5 - static_cast<double>(edge));
    map.levels.assign(steps.size() * names.size(), HeatMap::noLevel);
    std::map<std::pair<long, long>, MappedCell> cells;
    bool isEstimated = false;
    for (const LayerAdvice& layer : advice.layers) {
        const Candidate& used = mappedCandidate(layer, recipe);
        const long line =
            std::ranges::find(names, labelOf(layer.baseline().row.workload)) - names.begin();
        const long column = std::distance(steps.begin(), steps.find(layer.step));
        if (line == std::ssize(names) ||
            !cells.try_emplace({column, line}, mappedCell(layer, used)).second)
            continue;
        if (column == 0 && layer.share > 0)
            scene.y.categories[line] =
                fmt::format("{}  {:.0f}%", elided(names[line], 32), 100 * layer.share);
        const Xy at{static_cast<double>(-column), static_cast<double>(-line)};
        if (!used.row.hasVerdict()) {
            panel.annotations.push_back({at, "–", Ink::Muted, Anchor::TextInCell});
            continue;
        }
        const Speedup& speedup = *used.row.speedup;
        isEstimated = isEstimated || !speedup.measured;
        map.levels[line * steps.size() + column] = static_cast<int>(
            std::ranges::upper_bound(heatSteps(), speedup.value) - heatSteps().begin());
        panel.annotations.push_back(
            {at, fmt::format("{:.1f}", speedup.value), Ink::Text, Anchor::TextInCell});
        scene.records.push_back({.kind = "cell",
                                 .series = used.row.workload.recipe->label(),
                                 .name = names[line],
                                 .device = advice.device->id,
                                 .source = speedup.measured ? "measured" : "estimate",
                                 .x = layer.step.tokens,
                                 .value = speedup.value,
                                 .low = speedup.low,
                                 .high = speedup.high});
    }
    panel.probe = cellProbe(std::move(cells), rows, advice.device->id);
    if (isEstimated)
        scene.title += ", estimated";
    scene.notes.emplace_back("A dash is a layer that is left alone. Beside each name is its share "
                             "of the first step, unquantized.");
    if (advice.layers.size() > names.size() * steps.size())
        scene.notes.push_back(fmt::format("These are the {} longest layers.", names.size()));
    return scene;
}

} // namespace

SharedScene layerMapScene(const Advice& advice, const SharedRows& rows) {
    if (advice.devices.empty() || advice.devices.front().layers.empty())
        return hintScene("");
    const std::vector<Recommendation> ranked = recommendationsOf(advice);
    std::optional<Recipe> recipe = ranked.empty() ? std::nullopt : ranked.front().choice.recipe();
    if (recipe && !recipe->isQuantized())
        recipe.reset();
    Scene scene =
        mapOfLayers(ranked.empty() ? advice.devices.front() : *ranked.front().advice, recipe, rows);
    scene.name = "layers";
    return std::make_shared<const Scene>(std::move(scene));
}

} // namespace rafter
