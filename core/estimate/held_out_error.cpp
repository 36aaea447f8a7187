#include "core/estimate/held_out_error.h"
#include "core/base/statistics.h"

#include <algorithm>
#include <cmath>

namespace rafter {

HeldOutError heldOutErrorOf(std::span<const Scored> scored, double shortestSeconds,
                            double longestSeconds) {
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
