#include "core/base/statistics.h"

#include <algorithm>
#include <cmath>

namespace rafter {

double quantileOfSorted(std::span<const double> sorted, double fraction) {
    if (sorted.empty())
        return 0;
    const double position = fraction * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(position);
    const std::size_t above = std::min(below + 1, sorted.size() - 1);
    return std::lerp(sorted[below], sorted[above], position - static_cast<double>(below));
}

double quantileOf(std::vector<double> values, double fraction) {
    std::ranges::sort(values);
    return quantileOfSorted(values, fraction);
}

} // namespace rafter
