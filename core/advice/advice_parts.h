#pragma once

#include "core/advice/advice.h"
#include "core/analysis/row_predictor.h"

// Private to this folder.
namespace rafter {

// Of a device's layers.
std::vector<RecipeTotal> totalsOf(const DeviceAdvice& advice);
std::vector<FreeWin> freeWinsOf(const DeviceAdvice& advice, RowPredictor& predictor);

// A sentence for each calibration behind the rows' estimates.
std::vector<std::string> basisLines(const std::vector<const Row*>& rows);

// "mlp.down at tokens=2048"
std::string layerLabel(const LayerAdvice& layer);

} // namespace rafter
