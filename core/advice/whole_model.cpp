#include "core/advice/whole_model.h"

#include "core/base/text.h"
#include "core/io/read/hugging_face/served_config.h"
#include "core/serving/remarks.h"

#include <algorithm>

namespace rafter {
namespace {

struct LayersGain {
    double speedup = 1;    // of the layers that have weights
    bool isUniform = true; // all that a server quantizes have the total's recipe
};

LayersGain gainOfLayers(const DeviceAdvice& advice, const RecipeTotal& total) {
    LayersGain gain{.isUniform = total.recipe.has_value()};
    double baselineSeconds = 0;
    double seconds = 0;
    for (const LayerAdvice& layer : advice.layers) {
        const Workload& workload = layer.baseline().row.workload;
        if (layer.step != total.step || layer.weightCount.value_or(0) == 0)
            continue;
        const auto own = std::ranges::find_if(layer.candidates, [&](const Candidate& each) {
            return each.meetsFloor && each.row.workload.recipe == total.recipe;
        });
        const bool isKept = own == layer.candidates.end();
        const Candidate& used = !total.recipe ? layer.best() : isKept ? layer.baseline() : *own;
        gain.isUniform = gain.isUniform && isKept == (roleOf(workload) != LayerRole::Block);
        baselineSeconds += static_cast<double>(workload.count) * layer.baseline().seconds;
        seconds += static_cast<double>(workload.count) * used.seconds;
    }
    gain.speedup = seconds > 0 ? baselineSeconds / seconds : 1;
    return gain;
}

} // namespace

void addWholeModelSpeedups(const ShapeList& model, const std::vector<SourceLayer>& layers,
                           const AnalysisOptions& options, DeviceAdvice& advice) {
    const auto isServed = [](const SourceLayer& layer) {
        return layer.place && layer.place->stepSizes &&
               layer.variants.front().pass == Pass::Inference;
    };
    if (model.decoderConfig.empty() || advice.device->isCpu() || advice.totals.empty() ||
        options.model != EstimateModel::Rafter || !std::ranges::all_of(layers, isServed) ||
        !ServedConfig::isModelled(model.decoderConfig, model.name))
        return;
    const ServedConfig config(model.decoderConfig, model.name);
    StepEstimator estimator(advice.device, options);
    std::map<std::int64_t, ServedModel> models;
    for (RecipeTotal& total : advice.totals) {
        const StepSizes sizes =
            *std::ranges::find(layers, total.step, &SourceLayer::step)->place->stepSizes;
        if (!models.contains(sizes.devices))
            models[sizes.devices] = config.modelOn(sizes.devices);
        for (const std::string& part : uncheckedPartsOf(models.at(sizes.devices), *advice.device))
            addOnce(advice.uncheckedParts, part);
        const StepShape shape{
            sizes.sequences, total.step.tokens,
            std::max(total.step.tokens, sizes.context > 0 ? sizes.context : usualContext)};
        const auto stepIn = [&](const Recipe& recipe) {
            return estimator.estimate(models.at(sizes.devices),
                                      {.devices = sizes.devices, .recipe = recipe}, shape);
        };
        const StepTime plain = stepIn(options.baselineOn(*advice.device));
        if (!plain.whyNone.empty())
            continue;
        // Where the layers' times are measured or mixed, their own gain is carried over.
        const double layerSeconds = plain[StepPart::Products] + plain[StepPart::Experts];
        const LayersGain gain = gainOfLayers(advice, total);
        double seconds = plain.total() - layerSeconds + layerSeconds / gain.speedup;
        if (gain.isUniform && !total.speedup.measured) {
            if (const StepTime own = stepIn(*total.recipe); own.whyNone.empty())
                seconds = own.total();
        }
        total.wholeModelSpeedup = plain.total() / seconds;
    }
}

} // namespace rafter
