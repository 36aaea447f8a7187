#pragma once

#include "core/estimate/physical_model.h"

#include <functional>
#include <vector>

namespace rafter {

// log(modelled / measured) for each sample.
using LogErrors = std::function<std::vector<double>(const Parameters&)>;

// Robust least squares from `start`. Parameters that the samples say little about stay near
// `prior`.
Parameters fitParameters(const LogErrors& errorsOf, const Parameters& prior,
                         const Parameters& start);

// What fitParameters minimizes, for choosing between starts.
double misfitOf(const LogErrors& errorsOf, const Parameters& prior, const Parameters& parameters);

} // namespace rafter
