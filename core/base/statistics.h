#pragma once

#include <span>
#include <vector>

namespace rafter {

// Interpolated between neighbours; 0 of no values.
double quantileOfSorted(std::span<const double> sorted, double fraction);
double quantileOf(std::vector<double> values, double fraction);

} // namespace rafter
