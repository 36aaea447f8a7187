#include "core/advice/advice_parts.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace rafter {
namespace {

double bytesPerWeight(const Workload& workload) {
    if (!workload.isProduct())
        return 0;
    const OperandFormat& format = workload.recipe->weight;
    const GemmView view = gemmView(workload);
    const auto scales = static_cast<double>(scaleCount(format.scaling, view.n, view.k));
    return (bitsOf(format.element) +
            bitsOf(format.scaling.type) * scales / static_cast<double>(view.n * view.k)) /
           8;
}

// Servers keep the cache in 16 bits unless they are told otherwise.
double bytesPerCachedValue(const Recipe& baseline) {
    return std::max(16, bitsOf(baseline.activation.element)) / 8.0;
}

void addLayer(const LayerAdvice& layer, std::size_t pick, RecipeTotal& total) {
    const Candidate& candidate = layer.candidates[pick];
    const Row& row = candidate.row;
    const double seconds = candidate.seconds * static_cast<double>(row.workload.count);
    const Estimate* estimate = row.cleanSeconds() || !row.estimate ? nullptr : &*row.estimate;
    total.lowSeconds += estimate ? seconds * estimate->lowSeconds / estimate->seconds : seconds;
    total.highSeconds += estimate ? seconds * estimate->highSeconds / estimate->seconds : seconds;
    total.measured = total.measured && !estimate;
    total.borrowed = total.borrowed || (estimate && estimate->borrowed);
    if (total.weightBytes && layer.weightCount)
        *total.weightBytes += *layer.weightCount * bytesPerWeight(row.workload);
    else
        total.weightBytes.reset();
    total.cacheBytes += layer.cachedValueCount * bytesPerCachedValue(row.baseline());
    if (candidate.sqnrDb)
        total.worstSqnrDb = std::min(*candidate.sqnrDb, total.worstSqnrDb.value_or(HUGE_VAL));
    if (total.recipe ? row.workload.recipe != total.recipe : pick == 0)
        ++total.layersKept;
}

std::map<ModelStep, RecipeTotal> totalsIn(const std::optional<Recipe>& recipe, const Picks& picks,
                                          const DeviceAdvice& advice,
                                          const RecipePlanner& planner) {
    std::map<ModelStep, RecipeTotal> totals;
    std::set<ModelStep> trainingSteps;
    for (std::size_t index = 0; index < picks.size(); ++index) {
        const LayerAdvice& layer = advice.layers[index];
        if (layer.baseline().row.workload.pass != Pass::Inference)
            trainingSteps.insert(layer.step);
        const double embeddingBytes =
            layer.embeddingWeightCount * bitsOf(layer.baseline().row.baseline().weight.element) / 8;
        const RecipeTotal empty{
            .recipe = recipe, .step = layer.step, .measured = true, .weightBytes = embeddingBytes};
        addLayer(layer, picks[index], totals.try_emplace(layer.step, empty).first->second);
    }
    for (const auto& [step, sum] : planner.sumsOf(picks)) {
        RecipeTotal& total = totals.at(step);
        total.seconds = sum.seconds();
        total.lowSeconds = std::clamp(total.lowSeconds, sum.boundSeconds(), total.seconds);
        total.highSeconds = std::max(total.highSeconds, total.seconds);
        total.boundSeconds = sum.boundSeconds();
        total.speedup = sum.speedup().value();
        if (total.weightBytes && advice.device->memoryBytes > 0)
            total.fits = *total.weightBytes + total.cacheBytes <= advice.device->memoryBytes;
        // Gradients, master weights and the optimizer's state take several times the weights.
        if (trainingSteps.contains(step) && total.fits == true)
            total.fits.reset();
    }
    return totals;
}

} // namespace

std::vector<RecipeTotal> totalsOf(const DeviceAdvice& advice, const RecipePlanner& planner) {
    std::vector<ModelStep> steps;
    std::set<ModelStep> seen;
    Picks best;
    for (const LayerAdvice& layer : advice.layers) {
        // Without every layer's time there is no total.
        if (layer.baseline().seconds == 0)
            return {};
        if (seen.insert(layer.step).second)
            steps.push_back(layer.step);
        best.push_back(layer.bestIndex);
    }
    std::vector<std::map<ModelStep, RecipeTotal>> byRecipe;
    for (const Recipe& recipe : planner.recipes())
        byRecipe.push_back(totalsIn(recipe, planner.allIn(recipe), advice, planner));
    byRecipe.push_back(totalsIn(std::nullopt, best, advice, planner));

    std::vector<RecipeTotal> totals;
    for (const ModelStep& step : steps) {
        for (const auto& own : byRecipe)
            totals.push_back(own.at(step));
    }
    return totals;
}

} // namespace rafter
