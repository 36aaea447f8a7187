#include "core/plot/views/axes.h"

#include "core/analysis/sweep.h"

#include <fmt/format.h>

namespace rafter {

Axis logAxis(std::string title, std::string field, Extent extent, TickUnit unit) {
    if (extent.low > extent.high)
        extent = {1, 10};
    const double low = std::log10(extent.low);
    const double high = std::log10(extent.high);
    const double margin = std::max({0.08, 0.035 * (high - low), (1 - (high - low)) / 2});
    constexpr double stepsPerDecade = 10;
    return {.title = std::move(title),
            .field = std::move(field),
            .unit = unit,
            .low = std::pow(10.0, std::floor((low - margin) * stepsPerDecade) / stepsPerDecade),
            .high = std::pow(10.0, std::ceil((high + margin) * stepsPerDecade) / stepsPerDecade)};
}

Axis rateAxis(const std::string& title, const std::string& unit, std::string field, Extent extent) {
    static const Names prefixes{"", "k", "M", "G", "T"};
    Axis axis = logAxis(title, std::move(field), extent);
    const int thousands = std::clamp(static_cast<int>(std::log10(axis.high / 20) / 3), 0, 4);
    axis.divisor = std::pow(1000.0, thousands);
    axis.title = fmt::format("{} ({}{})", title, prefixes[thousands], unit);
    return axis;
}

Axis dimensionAxis(const Workload& workload, const std::string& dimension, Extent extent) {
    return {.title = dimensionNamed(workload, dimension).title,
            .field = dimension,
            .scale = Scale::Log2,
            .low = extent.low,
            .high = std::max(extent.high, 2 * extent.low)};
}

} // namespace rafter
