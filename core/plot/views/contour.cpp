#include "core/plot/views/contour.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace rafter {
namespace {

// A side of a grid square: its lower left corner, and whether it runs upwards from there.
struct GridSide {
    std::size_t column = 0;
    std::size_t row = 0;
    bool upwards = false;

    auto operator<=>(const GridSide&) const = default;
};

double logBetween(double from, double to, double fraction) {
    return from * std::pow(to / from, fraction);
}

std::optional<Xy> crossingOf(const ValueGrid& grid, GridSide side, double level) {
    const std::size_t column = side.column + (side.upwards ? 0 : 1);
    const std::size_t row = side.row + (side.upwards ? 1 : 0);
    const double from = grid.at(side.column, side.row);
    const double to = grid.at(column, row);
    if (std::isnan(from + to) || (from > level) == (to > level))
        return std::nullopt;
    const double fraction = (level - from) / (to - from);
    return Xy{logBetween(grid.xs[side.column], grid.xs[column], fraction),
              logBetween(grid.ys[side.row], grid.ys[row], fraction)};
}

// Marching squares: each crossed side, with the sides that the line goes on to.
std::multimap<GridSide, GridSide> contourSteps(const ValueGrid& grid, double level) {
    std::multimap<GridSide, GridSide> steps;
    for (std::size_t row = 0; row + 1 < grid.ys.size(); ++row) {
        for (std::size_t column = 0; column + 1 < grid.xs.size(); ++column) {
            std::vector<GridSide> crossed;
            for (const GridSide side : {GridSide{column, row, false},
                                        {column + 1, row, true},
                                        {column, row + 1, false},
                                        {column, row, true}}) {
                if (crossingOf(grid, side, level))
                    crossed.push_back(side);
            }
            for (std::size_t index = 0; index + 1 < crossed.size(); index += 2) {
                steps.emplace(crossed[index], crossed[index + 1]);
                steps.emplace(crossed[index + 1], crossed[index]);
            }
        }
    }
    return steps;
}

struct GridPosition {
    std::size_t index = 0;
    double fraction = 0;
};

// Fills `edges`, and gives the place of each cell's centre among the grid's values.
std::vector<GridPosition> resampleAxis(const std::vector<double>& values, std::size_t cells,
                                       std::vector<double>& edges) {
    const auto along = [&](double cell) {
        return logBetween(values.front(), values.back(), cell / static_cast<double>(cells));
    };
    std::vector<GridPosition> positions;
    for (std::size_t cell = 0; cell < cells; ++cell) {
        const double centre = along(static_cast<double>(cell) + 0.5);
        const auto above = std::upper_bound(values.begin() + 1, values.end() - 1, centre);
        positions.push_back({static_cast<std::size_t>(above - values.begin() - 1),
                             std::log(centre / above[-1]) / std::log(*above / above[-1])});
        edges.push_back(along(static_cast<double>(cell)));
    }
    edges.push_back(values.back());
    return positions;
}

} // namespace

const std::vector<double>& heatSteps() {
    static const std::vector<double> steps{0.4,  0.6, 0.8,  0.95, gainThreshold,
                                           1.25, 1.5, 1.75, 2,    3};
    return steps;
}

std::vector<std::vector<Xy>> contourLines(const ValueGrid& grid, double level) {
    std::multimap<GridSide, GridSide> steps = contourSteps(grid, level);
    const auto follow = [&](GridSide side, std::vector<Xy>& line) {
        for (auto step = steps.find(side); step != steps.end(); step = steps.find(side)) {
            const GridSide next = step->second;
            steps.erase(step);
            const auto [first, last] = steps.equal_range(next);
            steps.erase(
                std::find_if(first, last, [&](const auto& back) { return back.second == side; }));
            line.push_back(*crossingOf(grid, next, level));
            side = next;
        }
    };
    std::vector<std::vector<Xy>> lines;
    while (!steps.empty()) {
        const GridSide start = steps.begin()->first;
        std::vector<Xy>& line = lines.emplace_back(1, *crossingOf(grid, start, level));
        follow(start, line);
        std::ranges::reverse(line);
        follow(start, line);
    }
    return lines;
}

HeatMap heatMapOf(const ValueGrid& grid, std::size_t cells) {
    HeatMap map;
    const std::vector<GridPosition> columns = resampleAxis(grid.xs, cells, map.xEdges);
    const std::vector<double>& steps = heatSteps();
    for (const GridPosition& y : resampleAxis(grid.ys, cells, map.yEdges)) {
        for (const GridPosition& x : columns) {
            const auto across = [&](std::size_t row) {
                const double left = grid.at(x.index, row);
                return left + x.fraction * (grid.at(x.index + 1, row) - left);
            };
            const double below = across(y.index);
            const double value = below + y.fraction * (across(y.index + 1) - below);
            map.levels.push_back(
                std::isnan(value)
                    ? HeatMap::noLevel
                    : static_cast<int>(std::ranges::lower_bound(steps, value) - steps.begin()));
        }
    }
    return map;
}

} // namespace rafter
