#include "core/base/units.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace rafter {

std::string formatSeconds(double seconds) {
    constexpr std::array<const char*, 4> units = {"s", "ms", "µs", "ns"};
    std::size_t unit = 0;
    for (; seconds != 0 && std::abs(seconds) < 0.99995 && unit + 1 < units.size(); ++unit)
        seconds *= 1000;
    const double size = std::abs(seconds);
    const int decimals = size >= 999.95 || size == 0 ? 0 : size >= 99.995 ? 1 : 2;
    return fmt::format("{:.{}f} {}", seconds, decimals, units[unit]);
}

std::string formatQuantity(double value, std::string_view unit) {
    constexpr std::array<const char*, 7> prefixes = {"", "k", "M", "G", "T", "P", "E"};
    std::size_t prefix = 0;
    for (; std::abs(value) >= 999.5 && prefix + 1 < prefixes.size(); ++prefix)
        value /= 1000;
    return fmt::format("{:.3g} {}{}", value, prefixes[prefix], unit);
}

std::string formatBytes(double bytes) {
    return formatQuantity(bytes, "B");
}

std::string formatCount(double count) {
    std::string digits = fmt::format("{:.0f}", std::abs(count));
    for (std::size_t position = digits.size(); position > 3; position -= 3)
        digits.insert(position - 3, ",");
    return count < 0 ? "-" + digits : digits;
}

std::string countOf(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", formatCount(static_cast<double>(count)), noun,
                       count == 1 ? "" : "s");
}

std::string formatRatio(double ratio) {
    return fmt::format("{:.{}f}×", ratio, ratio < 10 ? 2 : 1);
}

std::string formatPercent(double fraction) {
    return fmt::format("{:.1f}%", 100 * fraction);
}

std::string formatDecibels(double decibels) {
    return fmt::format("{:.1f} dB", decibels);
}

} // namespace rafter
