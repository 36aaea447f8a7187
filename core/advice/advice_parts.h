#pragma once

#include "core/advice/advice.h"
#include "core/advice/recipe_planner.h"
#include "core/analysis/row_predictor.h"

// Private to this folder.
namespace rafter {

// These two sum up the layers of one device.
std::vector<RecipeTotal> totalsOf(const DeviceAdvice& advice, const RecipePlanner& planner);
std::vector<FreeWin> freeWinsOf(const DeviceAdvice& advice, RowPredictor& predictor);

// Sets the warnings and completes the notes. `sparedLayers` names what quantizers leave alone.
void addRemarks(Advice& advice, const ShapeList& model, const AdviceOptions& options,
                const Names& sparedLayers);

// A sentence on why the layer's best recipe won. The layer must have had more than one to choose
// from.
std::string whyChosen(const LayerAdvice& layer, std::optional<double> minSqnrDb);

// A sentence for each calibration behind the rows' estimates.
std::vector<std::string> basisLines(const std::vector<const Row*>& rows);

// The speed-up as text, with a question mark if the verdict is too-close: "1.14×?".
std::string markedRatio(const Speedup& speedup);

// "2048", or "2048 tp=2"
std::string stepText(const ModelStep& step);

// "mlp.down at tokens=2048"
std::string layerLabel(const LayerAdvice& layer);

} // namespace rafter
