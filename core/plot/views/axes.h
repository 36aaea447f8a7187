#pragma once

#include "core/plot/scene.h"

#include <algorithm>
#include <cmath>

namespace rafter {

// Endless lines are drawn between these two values, which lie beyond any zoom.
constexpr double farBelow = 1e-15;
constexpr double farAbove = 1e30;

inline bool isPlottable(double value) {
    return value > farBelow && value < farAbove;
}

struct Extent {
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();

    void include(double value) {
        low = std::min(low, value);
        high = std::max(high, value);
    }
};

// An axis with a margin around the extent, rounded so that small changes of the data do not move
// it.
Axis logAxis(std::string title, std::string field, Extent extent, TickUnit unit = TickUnit::Plain);

// Its title gets the unit with the prefix that suits the extent: "Throughput (TFLOP/s)".
Axis rateAxis(const std::string& title, const std::string& unit, std::string field, Extent extent);

// Over the values of a workload's dimension.
Axis dimensionAxis(const Workload& workload, const std::string& dimension, Extent extent);

} // namespace rafter
