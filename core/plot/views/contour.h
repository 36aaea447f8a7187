#pragma once

#include "core/plot/scene.h"

namespace rafter {

// Values at the crossings of a grid whose axes are logarithmic. NaN marks a missing one.
struct ValueGrid {
    std::vector<double> xs; // ascending, at least two
    std::vector<double> ys;
    std::vector<double> values; // x varies fastest

    double at(std::size_t column, std::size_t row) const {
        return values[row * xs.size() + column];
    }
};

// The lines along which the values equal `level`.
std::vector<std::vector<Xy>> contourLines(const ValueGrid& grid, double level);

// The grid interpolated onto `cells` by `cells` equal cells, in the levels of heatSteps().
HeatMap heatMapOf(const ValueGrid& grid, std::size_t cells);

} // namespace rafter
