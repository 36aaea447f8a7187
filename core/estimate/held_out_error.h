#pragma once

#include "core/estimate/estimate.h"

#include <span>

// Estimates scored against times that they were not fitted on.
namespace rafter {

// A time in seconds, or a speed-up.
struct Scored {
    double measured = 0;
    double estimated = 0;
    double low = 0;
    double high = 0;
};

// Errors are |estimated / measured - 1|.
struct HeldOutError {
    std::size_t count = 0;
    double medianError = 0;
    double error90 = 0;
    double coverage = 0; // the share of the times that lie inside their interval
};

// The error over the samples whose measured time is in [shortestSeconds, longestSeconds).
HeldOutError heldOutErrorOf(std::span<const Scored> scored, double shortestSeconds = 0,
                            double longestSeconds = 1e300);

} // namespace rafter
