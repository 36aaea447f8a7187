#pragma once

#include "core/advice/advice.h"
#include "core/analysis/row_predictor.h"

// The steps of advise(). Private to this folder.
namespace rafter {

// Of a device's layers.
std::vector<RecipeTotal> totalsOf(const DeviceAdvice& advice, double embeddingWeightCount);
std::vector<FreeWin> freeWinsOf(const DeviceAdvice& advice, RowPredictor& predictor);

// "mlp.down at 2048 tokens"
std::string layerLabel(const LayerAdvice& layer);

} // namespace rafter
