#include "core/plot/draw/ticks.h"

#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

bool withinRange(double value, double low, double high) {
    const double slack = 1e-9 * std::abs(value);
    return value >= low - slack && value <= high + slack;
}

std::string plainTick(double value) {
    // Powers of two read better without separators, for as long as they are short.
    const double grouped = std::fmod(value, 1000) == 0 ? 1e4 : 1e5;
    if (std::abs(value) >= grouped && std::abs(value) < 1e9 && value == std::round(value))
        return (value < 0 ? "−" : "") + formatCount(std::abs(value));
    return fmt::format("{}{:.6g}", value < 0 ? "−" : "", std::abs(value));
}

std::string prefixedTick(double value, std::string_view unit, int lowest, int highest) {
    static const Names prefixes{"p", "n", "µ", "m", "", "k", "M", "G", "T", "P"};
    if (value == 0)
        return "0";
    const int thousands = std::clamp(
        static_cast<int>(std::floor(std::log10(std::abs(value)) / 3 + 1e-9)), lowest, highest);
    return fmt::format("{:.6g} {}{}", value / std::pow(1000.0, thousands), prefixes[thousands + 4],
                       unit);
}

std::string tickLabel(const Axis& axis, double value) {
    switch (axis.unit) {
    case TickUnit::Seconds:
        return prefixedTick(value, "s", -4, 0);
    case TickUnit::Bytes:
        return prefixedTick(value, "B", 0, 5);
    case TickUnit::Ratio:
        return plainTick(value) + "×";
    case TickUnit::Plain:
        break;
    }
    // Undoes the rounding of the division, so that whole numbers stay whole.
    const double scaled = value / axis.divisor;
    return plainTick(std::abs(scaled) >= 1e4 ? std::round(scaled * 1e3) / 1e3 : scaled);
}

Ticks linearTicks(double low, double high, double room) {
    const double least = (high - low) / room;
    const double decade = std::pow(10.0, std::floor(std::log10(least)));
    double step = 10 * decade;
    for (const double multiple : {5.0, 2.0, 1.0}) {
        if (multiple * decade >= least)
            step = multiple * decade;
    }
    Ticks ticks;
    const double first = std::ceil(low / step - 1e-9);
    for (int index = 0; index <= room + 1 && withinRange((first + index) * step, low, high);
         ++index)
        ticks.major.push_back((first + index) * step + 0.0);
    return ticks;
}

Ticks decadeTicks(double low, double high, double room) {
    const double decades = std::log10(high / low);
    const int stride = std::max(1, static_cast<int>(std::ceil(decades / room)));
    const bool subdivide = decades * 3.4 <= room && decades < 2.6;
    Ticks ticks;
    for (int power = static_cast<int>(std::floor(std::log10(low))); power <= std::log10(high) + 1;
         ++power) {
        for (int digit = 1; digit <= (stride == 1 ? 9 : 1); ++digit) {
            const double value = digit * std::pow(10.0, power);
            const bool major =
                digit == 1 ? power % stride == 0 : subdivide && (digit == 2 || digit == 5);
            if (withinRange(value, low, high))
                (major ? ticks.major : ticks.minor).push_back(value);
        }
    }
    return ticks;
}

Ticks doublingTicks(double low, double high, double room) {
    const int stride = std::max(1, static_cast<int>(std::ceil(std::log2(high / low) / room)));
    Ticks ticks;
    for (int power = static_cast<int>(std::floor(std::log2(low))); power <= std::log2(high) + 1;
         ++power) {
        const double value = std::ldexp(1.0, power);
        if (power >= 0 && withinRange(value, low, high))
            (power % stride == 0 ? ticks.major : ticks.minor).push_back(value);
    }
    return ticks;
}

Ticks categoryTicks(const Axis& axis) {
    Ticks ticks;
    for (std::size_t index = 0; index < axis.categories.size(); ++index) {
        if (axis.categories[index].empty())
            continue;
        ticks.major.push_back(-static_cast<double>(index));
        ticks.labels.push_back(axis.categories[index]);
    }
    return ticks;
}

} // namespace

Ticks ticksFor(const Axis& axis, double low, double high, double room) {
    if (axis.scale == Scale::Category)
        return categoryTicks(axis);
    room = std::max(room, 2.0);
    Ticks ticks;
    if (axis.scale == Scale::Log)
        ticks = decadeTicks(low, high, room);
    else if (axis.scale == Scale::Log2)
        ticks = doublingTicks(low, high, room);
    if (ticks.major.size() < 2 && (!axis.isLogarithmic() || high < 30 * low))
        ticks = linearTicks(low, high, room);
    for (const double value : ticks.major)
        ticks.labels.push_back(tickLabel(axis, value));
    return ticks;
}

} // namespace rafter
