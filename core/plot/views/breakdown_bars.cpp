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

void addStage(StackedBar& bar, std::string name, double seconds) {
    // The casts of all three passes count as one stage.
    name = stepOfStage(name);
    const auto known = std::ranges::find(bar.stages, name, &std::pair<std::string, double>::first);
    (known == bar.stages.end() ? bar.stages.emplace_back(name, 0) : *known).second += seconds;
}

void addLayer(StackedBar& bar, const Row& layer, double calls, double stretch) {
    bar.boundSeconds += layer.bound ? calls * layer.bound->seconds : 0;
    const double weight = calls * stretch;
    if (bar.isTimed()) {
        bar.seconds += weight * *layer.measuredSeconds();
        bar.disturbed = bar.disturbed || layer.isDisturbed();
        for (const StageTime& stage : layer.result->stages)
            addStage(bar, stage.name, weight * stage.seconds);
        if (layer.result->stages.empty())
            addStage(bar, layer.stages.size() == 1 ? layer.stages.front().name : "all stages",
                     weight * *layer.measuredSeconds());
        return;
    }
    const bool estimated = bar.source == TimeSource::Estimate;
    const auto& times = estimated ? layer.estimate->stageSeconds : layer.bound->stageSeconds;
    bar.seconds += weight * (estimated ? layer.estimate->seconds : layer.bound->seconds);
    bar.basis = estimated ? layer.estimate->basis : Basis();
    for (std::size_t index = 0; index < std::min(times.size(), layer.stages.size()); ++index)
        addStage(bar, layer.stages[index].name, weight * times[index]);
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

std::optional<StackedBar> stackOf(const Subject& subject, const Workload& variant,
                                  const CaseRows& cases, const std::vector<Row>& rows,
                                  const std::shared_ptr<const Device>& device,
                                  const FigureSpec& spec,
                                  const std::vector<double>& baselineTimes = {}) {
    const std::int64_t value = subject.values.back();
    const auto known = cases.find(value);
    StackedBar bar{.label = variantLabel(variant), .device = device};
    std::vector<Row> layers;
    for (std::size_t index = 0; index < subject.layers.size(); ++index) {
        const SubjectLayer& layer = subject.layers[index];
        std::optional<Workload> workload = withVariantOf(layer.workload, variant);
        if (subject.isModel())
            workload = withDimension(*workload, layer.dimension, value * layer.factor);
        if (known != cases.end() && known->second.contains(index)) {
            layers.push_back(rows[known->second.at(index)]);
            bar.row = subject.isModel() ? std::nullopt : std::optional(known->second.at(index));
        } else if (workload) {
            layers.push_back(predictRow(*workload, device, spec.analysis));
            if (subject.isModel() && workload->recipe &&
                !librariesOffer(*workload->recipe, *workload))
                layers.back() = baselineRowOf(layers.back());
        } else {
            return std::nullopt;
        }
        if (layer.isSpared)
            layers.back() = baselineRowOf(layers.back());
    }
    const std::optional<TimeSource> source = sourceOfAll(layers);
    if (!source)
        return std::nullopt;
    bar.source = *source;
    ModelSum model;
    for (std::size_t index = 0; index < layers.size(); ++index) {
        const Row& layer = layers[index];
        const double calls = subject.weightOf(subject.layers[index]);
        // As in advice, a layer takes its baseline's real time over its estimated speed-up.
        if (bar.source == TimeSource::Estimate && layer.speedup && !baselineTimes.empty()) {
            addLayer(bar, layer, calls, baselineTimes[index] / baselineSecondsInModel(layer));
            model.add(layer, calls, baselineTimes[index]);
        } else {
            addLayer(bar, layer, calls, 1);
            model.add(layer, calls);
        }
        if (layer.cleanSeconds())
            bar.layerTimes.push_back(*layer.cleanSeconds());
    }
    bar.speedup = subject.isModel() ? model.speedup() : layers.front().speedup;
    if (subject.isModel() && bar.source == TimeSource::Estimate) {
        for (auto& [name, seconds] : bar.stages)
            seconds *= model.seconds() / bar.seconds;
        bar.seconds = model.seconds();
    }
    return bar;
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
    std::vector<StackedBar> bars;
    std::vector<double> baselineTimes; // of a model's layers, if all are known
    for (const SubjectCases& cases : stackedVariants(subject, rows, *device, spec)) {
        if (auto bar =
                stackOf(subject, cases.variant, cases.rows, rows, device, spec, baselineTimes)) {
            if (subject.isModel() && baselineTimes.empty() && bar->speedup &&
                bar->speedup->ofBaseline && bar->layerTimes.size() == subject.layers.size())
                baselineTimes = bar->layerTimes;
            bars.push_back(std::move(*bar));
        }
        if (auto bar = stackOf(subject, cases.variant, cases.importedRows, rows, device, spec);
            bar && bar->isTimed())
            bars.push_back(std::move(*bar));
    }
    if (!baselineTimes.empty())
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
        if (auto bar = stackOf(subject,
                               baselineOf(byAnyProvider(shape), spec.analysis.baselineOn(*device)),
                               {}, rows, device, spec))
            bars.insert(bars.begin() + firstEstimate, std::move(*bar));
    }
    return bars;
}

} // namespace rafter
