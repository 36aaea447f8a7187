#pragma once

#include "core/advice/advice.h"

// Turns the layers' speed-up into that of a whole step, which also does other work.
namespace rafter {

constexpr std::int64_t usualContext = 1024; // where the user gave none

// Fills in the totals' wholeModelSpeedup.
void addWholeModelSpeedups(const ShapeList& model, const std::vector<SourceLayer>& layers,
                           const AnalysisOptions& options, DeviceAdvice& advice);

} // namespace rafter
