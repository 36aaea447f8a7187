#pragma once

#include <span>
#include <vector>

namespace rafter {

// These interpolate between neighbouring values, and return 0 if there are no values.
double quantileOfSorted(std::span<const double> sorted, double fraction);
double quantileOf(std::vector<double> values, double fraction);

} // namespace rafter
