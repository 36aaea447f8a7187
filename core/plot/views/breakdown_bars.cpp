#include "core/plot/views/breakdown_bars.h"

#include "core/analysis/evidence.h"
#include "core/analysis/rows.h"
#include "core/analysis/sweep.h"
#include "core/device/kernel_limits.h"
#include "core/plot/views/row_text.h"
#include "core/plot/views/series.h"

#include <algorithm>

namespace rafter {
namespace {

void addStage(StackedBar& bar, const Row& layer, std::string name, double seconds) {
    // The casts of all three passes count as one stage.
    name = stepOfStage(name);
    const auto known = std::ranges::find(bar.stages, name, &std::pair<std::string, double>::first);
    (known == bar.stages.end() ? bar.stages.emplace_back(name, 0) : *known).second += seconds;
    bar.layersOfStage[name].emplace_back(layer.workload.name, seconds);
}

void addLayer(StackedBar& bar, const Row& layer, double calls, double stretch) {
    bar.boundSeconds += layer.bound ? calls * layer.bound->seconds : 0;
    const double weight = calls * stretch;
    if (bar.isTimed()) {
        bar.seconds += weight * *layer.measuredSeconds();
        bar.disturbed = bar.disturbed || layer.isDisturbed();
        for (const StageTime& stage : layer.result->stages)
            addStage(bar, layer, stage.name, weight * stage.seconds);
        if (layer.result->stages.empty())
            addStage(bar, layer,
                     layer.stages.size() == 1 ? layer.stages.front().name : "all stages",
                     weight * *layer.measuredSeconds());
        return;
    }
    const bool estimated = bar.source == TimeSource::Estimate;
    const auto& times = estimated ? layer.estimate->stageSeconds : layer.bound->stageSeconds;
    bar.seconds += weight * (estimated ? layer.estimate->seconds : layer.bound->seconds);
    bar.basis = estimated ? layer.estimate->basis : Basis();
    for (std::size_t index = 0; index < std::min(times.size(), layer.stages.size()); ++index)
        addStage(bar, layer, layer.stages[index].name, weight * times[index]);
}

// Timed only if every layer is, since a sum must not mix the kinds of time.
std::optional<TimeSource> sourceOfAll(const std::vector<Row>& layers) {
    const auto all = [&](auto has) { return std::ranges::all_of(layers, has); };
    if (!all(hasPlottableTime))
        return std::nullopt;
    if (all([](const Row& row) { return row.measuredSeconds().has_value(); }))
        return layers.front().isImported() ? TimeSource::Imported : TimeSource::Measured;
    if (all([](const Row& row) { return row.estimate.has_value(); }))
        return TimeSource::Estimate;
    return all([](const Row& row) { return row.bound.has_value(); })
               ? std::optional(TimeSource::Bound)
               : std::nullopt;
}

// The rows of the subject's layers in one way to run it. Empty if a layer has no such way.
struct Layers {
    std::vector<Row> rows;
    std::optional<std::size_t> listedRow; // of a subject that is one layer
};

Layers layersOf(const Subject& subject, const Workload& variant, const CaseRows& cases,
                const std::vector<Row>& rows, const std::shared_ptr<const Device>& device,
                const FigureSpec& spec) {
    const std::int64_t value = subject.values.back();
    const auto known = cases.find(value);
    Layers layers;
    for (std::size_t index = 0; index < subject.layers.size(); ++index) {
        const SubjectLayer& layer = subject.layers[index];
        std::optional<Workload> workload = withVariantOf(layer.workload, variant);
        if (subject.isModel())
            workload = withDimension(*workload, layer.dimension, value * layer.factor);
        const bool isListed = known != cases.end() && known->second.contains(index);
        if (!isListed && !workload)
            return {};
        Row row =
            isListed ? rows[known->second.at(index)] : predictRow(*workload, device, spec.analysis);
        if (!subject.isModel())
            layers.listedRow = isListed ? std::optional(known->second.at(index)) : std::nullopt;
        else if (layer.isSpared || (!isListed && row.workload.isProduct() &&
                                    !librariesOffer(*row.workload.recipe, row.workload)))
            row = baselineRowOf(row);
        else
            row = paddedToRun(std::move(row));
        layers.rows.push_back(std::move(row));
    }
    return layers;
}

// `baseline` holds the baseline's layers if each has a clean time.
std::optional<StackedBar> stackOf(const Subject& subject, const Workload& variant,
                                  const Layers& layers, const Layers& baseline = {}) {
    const std::optional<TimeSource> source =
        layers.rows.empty() ? std::nullopt : sourceOfAll(layers.rows);
    if (!source)
        return std::nullopt;
    StackedBar bar{.label = variantLabel(variant),
                   .device = layers.rows.front().device,
                   .source = *source,
                   .row = layers.listedRow};
    ModelSum model;
    for (std::size_t index = 0; index < layers.rows.size(); ++index) {
        const Row& layer = layers.rows[index];
        const double calls = subject.weightOf(subject.layers[index]);
        // As in advice, a layer takes its baseline's real time over its estimated speed-up.
        if (bar.source == TimeSource::Estimate && layer.speedup && !baseline.rows.empty()) {
            const double baselineSeconds = baseline.rows[index].cleanSeconds().value();
            addLayer(bar, layer, calls, baselineSeconds / baselineSecondsInModel(layer));
            model.add(layer, calls, baselineSeconds);
        } else {
            addLayer(bar, layer, calls, 1);
            model.add(layer, calls);
        }
    }
    bar.speedup = subject.isModel() ? model.speedup() : layers.rows.front().speedup;
    if (subject.isModel() && bar.source == TimeSource::Estimate) {
        for (auto& [name, seconds] : bar.stages)
            seconds *= model.seconds() / bar.seconds;
        for (auto& [stage, parts] : bar.layersOfStage) {
            for (auto& [name, seconds] : parts)
                seconds *= model.seconds() / bar.seconds;
        }
        bar.seconds = model.seconds();
    }
    return bar;
}

bool isTimedBaseline(const Layers& layers) {
    return !layers.rows.empty() && std::ranges::all_of(layers.rows, [](const Row& row) {
        return row.cleanSeconds() && row.speedup && row.speedup->ofBaseline;
    });
}

// A baseline that was timed only for another recipe's speed-up has no rows of its own.
Layers unlistedBaselineOf(const std::vector<Layers>& ways) {
    const auto usesOne = [](const Row& row) {
        return row.baselineResult && row.baselineResult->isOnlyBaseline;
    };
    for (const Layers& way : ways) {
        if (std::ranges::none_of(way.rows, usesOne))
            continue;
        Layers baseline;
        std::ranges::transform(way.rows, std::back_inserter(baseline.rows), baselineRowOf);
        if (isTimedBaseline(baseline))
            return baseline;
    }
    return {};
}

// The rows' own ways to run the subject. With nothing to compare, every recipe joins them.
std::vector<SubjectCases> stackedVariants(const Subject& subject, const std::vector<Row>& rows,
                                          const Device& device, const FigureSpec& spec) {
    std::vector<SubjectCases> all = casesOf(subject, rows, device);
    const Workload& shape = subject.lead().workload;
    if (!shape.isProduct())
        return all;
    const Recipe& baseline = spec.analysis.baselineOn(device);
    const bool alone = std::ranges::all_of(
        all, [&](const SubjectCases& one) { return variantLabel(one.variant) == baseline.name; });
    for (const Recipe& recipe : allRecipes()) {
        const bool wanted = recipe == baseline || (alone && recipe.isQuantized());
        const auto isIt = [&](const SubjectCases& one) { return one.variant.recipe == recipe; };
        if (wanted && std::ranges::none_of(all, isIt))
            all.insert(recipe == baseline ? all.begin() : all.end(), {withRecipe(shape, recipe)});
    }
    return all;
}

} // namespace

std::vector<StackedBar> barsOf(const Subject& subject, const std::vector<Row>& rows,
                               const std::shared_ptr<const Device>& device,
                               const FigureSpec& spec) {
    const std::vector<SubjectCases> variants = stackedVariants(subject, rows, *device, spec);
    std::vector<Layers> ways;
    ways.reserve(variants.size());
    for (const SubjectCases& cases : variants)
        ways.push_back(layersOf(subject, cases.variant, cases.rows, rows, device, spec));
    if (Layers unlisted = unlistedBaselineOf(ways);
        !unlisted.rows.empty() && std::ranges::none_of(ways, isTimedBaseline)) {
        const auto place =
            std::ranges::find(variants, unlisted.rows.front().workload.recipe,
                              [](const SubjectCases& cases) { return cases.variant.recipe; });
        ways.at(place - variants.begin()) = std::move(unlisted);
    }
    const auto timed = std::ranges::find_if(ways, isTimedBaseline);
    const Layers baseline = subject.isModel() && timed != ways.end() ? *timed : Layers();

    std::vector<StackedBar> bars;
    for (std::size_t index = 0; index < ways.size(); ++index) {
        const SubjectCases& cases = variants[index];
        if (auto bar = stackOf(subject, cases.variant, ways[index], baseline))
            bars.push_back(std::move(*bar));
        if (auto bar =
                stackOf(subject, cases.variant,
                        layersOf(subject, cases.variant, cases.importedRows, rows, device, spec));
            bar && bar->isTimed())
            bars.push_back(std::move(*bar));
    }
    if (!baseline.rows.empty())
        return bars;
    // Estimates are held against the baseline's estimate, so the eye needs that beside them.
    const auto firstEstimate =
        std::ranges::find(bars, TimeSource::Estimate, &StackedBar::source) - bars.begin();
    const auto isEstimatedBaseline = [](const StackedBar& bar) {
        return !bar.isTimed() && bar.speedup && bar.speedup->ofBaseline;
    };
    if (const Workload& shape = subject.lead().workload;
        shape.isProduct() && firstEstimate < std::ssize(bars) &&
        std::ranges::none_of(bars, isEstimatedBaseline)) {
        const Workload plain = baselineOf(byAnyProvider(shape), spec.analysis.baselineOn(*device));
        if (auto bar = stackOf(subject, plain, layersOf(subject, plain, {}, rows, device, spec)))
            bars.insert(bars.begin() + firstEstimate, std::move(*bar));
    }
    return bars;
}

} // namespace rafter
