#include "core/estimate/accuracy.h"

#include <algorithm>
#include <cmath>

namespace rafter {

double quantileOf(std::vector<double> values, double fraction) {
    if (values.empty())
        return 0;
    std::ranges::sort(values);
    const double position = fraction * static_cast<double>(values.size() - 1);
    const auto index = static_cast<std::size_t>(position);
    return std::lerp(values[index], values[std::min(index + 1, values.size() - 1)],
                     position - static_cast<double>(index));
}

Accuracy accuracyOf(std::span<const Scored> scored, double shortestSeconds, double longestSeconds) {
    std::vector<double> errors;
    double covered = 0;
    for (const Scored& one : scored) {
        if (one.measured < shortestSeconds || one.measured >= longestSeconds)
            continue;
        errors.push_back(std::abs(one.estimated / one.measured - 1));
        if (one.low <= one.measured && one.measured <= one.high)
            ++covered;
    }
    return {errors.size(), quantileOf(errors, 0.5), quantileOf(errors, 0.9),
            covered / std::max(1.0, static_cast<double>(errors.size()))};
}

} // namespace rafter
