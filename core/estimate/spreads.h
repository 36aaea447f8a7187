#pragma once

#include "core/estimate/calibration.h"

// The uncertainty that is added when a fit is used for another device, library, recipe or
// operation. A spread is half the width of an 80% interval, in the logarithm; independent ones add
// in quadrature. Private to this folder.
namespace rafter {

constexpr double twinSpread = 0.04; // fp16 against bf16

// How differently two devices are balanced, in octaves of bandwidth and of the ridge point.
double roofDistance(const Device& one, const Device& other);

// Blackwell's minor versions, such as 10.0 and 10.3, run the same kernels. Older ones do not.
bool isSameArchitecture(const Device& one, const Device& other);

// 0 for the same hardware.
double deviceSpread(const Calibration& calibration, const Device& device);
// The same for an all-reduce, which depends on the link alone.
double linkSpread(const Calibration& calibration, const Device& device);

double librarySpread(const Calibration& calibration, const Fit& fit, std::optional<Library> wanted);
double recipeSpread(const std::optional<Recipe>& fitted, const std::optional<Recipe>& wanted);
double operationSpread(Operation fitted, Operation wanted);

} // namespace rafter
