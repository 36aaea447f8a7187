#include "core/advice/advice_parts.h"

#include <algorithm>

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

// How a layer runs in a model of one recipe: the baseline if it cannot, or may not, use it.
const Candidate& candidateFor(const LayerAdvice& layer, const std::optional<Recipe>& recipe) {
    if (!recipe)
        return layer.best();
    for (const Candidate& candidate : layer.candidates) {
        if (candidate.row.workload.recipe == recipe && candidate.meetsFloor)
            return candidate;
    }
    return layer.baseline();
}

RecipeTotal totalOf(const DeviceAdvice& advice, const ModelStep& step,
                    const std::optional<Recipe>& recipe) {
    RecipeTotal total{.recipe = recipe, .step = step};
    double weightBytes = 0;
    double embeddingBytes = 0;
    bool weightsKnown = true;
    double baselineSeconds = 0;
    for (const LayerAdvice& layer : advice.layers) {
        if (layer.step != step)
            continue;
        const Candidate& candidate = candidateFor(layer, recipe);
        const Row& row = candidate.row;
        const auto count = static_cast<double>(row.workload.count);
        total.seconds += candidate.seconds * count;
        baselineSeconds += layer.baseline().seconds * count;
        weightsKnown = weightsKnown && layer.weightCount;
        weightBytes += layer.weightCount.value_or(0) * bytesPerWeight(row.workload);
        embeddingBytes = layer.embeddingWeightCount * bitsOf(row.baseline().weight.element) / 8;
        const bool measured = row.speedup && row.speedup->measured;
        total.borrowed = total.borrowed || (!measured && row.estimate && row.estimate->borrowed);
        if (candidate.sqnrDb)
            total.worstSqnrDb = std::min(*candidate.sqnrDb, total.worstSqnrDb.value_or(1e9));
        if (recipe ? row.workload.recipe != recipe : layer.leaveAlone())
            ++total.layersKept;
    }
    total.speedup = total.seconds > 0 ? baselineSeconds / total.seconds : 1;
    if (weightsKnown)
        total.weightBytes = weightBytes + embeddingBytes;
    if (total.weightBytes && advice.device->memoryBytes > 0)
        total.fits = *total.weightBytes <= advice.device->memoryBytes;
    return total;
}

template <typename Value>
void appendOnce(std::vector<Value>& values, const Value& value) {
    if (std::ranges::find(values, value) == values.end())
        values.push_back(value);
}

} // namespace

std::vector<RecipeTotal> totalsOf(const DeviceAdvice& advice) {
    std::vector<std::optional<Recipe>> recipes = {advice.layers.front().baseline().row.baseline()};
    std::vector<ModelStep> steps;
    for (const LayerAdvice& layer : advice.layers) {
        // Without every layer's time there is no total.
        if (layer.baseline().seconds == 0)
            return {};
        appendOnce(steps, layer.step);
        for (std::size_t index = 1; index < layer.candidates.size(); ++index) {
            if (layer.candidates[index].meetsFloor)
                appendOnce(recipes, layer.candidates[index].row.workload.recipe);
        }
    }
    recipes.emplace_back();
    std::vector<RecipeTotal> totals;
    for (const ModelStep& step : steps) {
        for (const std::optional<Recipe>& recipe : recipes)
            totals.push_back(totalOf(advice, step, recipe));
    }
    return totals;
}

} // namespace rafter
