#pragma once

#include <optional>
#include <string>
#include <string_view>

// What the heading of a column of times says about them.
namespace rafter {

struct TimeColumn {
    std::size_t index = 0;
    std::optional<double> secondsPerUnit;
    std::string provider; // of a column such as "triton_ms"
    std::string recipe;   // as spelt in one such as "fp8_ms"
    std::string pass;     // the word's value for one such as "fwd_ms"

    bool isPlain() const { return provider.empty() && recipe.empty() && pass.empty(); }
};

// Best first. A time that names no statistic may be that of a whole loop.
enum class TimeStatistic { Median, Mean, Unnamed, Least };

struct TimeMatch {
    TimeColumn column;
    TimeStatistic statistic = TimeStatistic::Unnamed;
    bool isBackward = false; // which does not say whether one gradient was timed, or both
};

// Empty unless the column holds the time of a call: a spread, a total or a warm-up is none.
std::optional<TimeMatch> matchTimeHeading(std::string_view heading);

} // namespace rafter
