#pragma once

#include <optional>
#include <string>
#include <string_view>

// What the heading of a column of times says about them.
namespace rafter {

struct TimeColumn {
    std::size_t index = 0;
    std::optional<double> secondsPerUnit;
    std::optional<double> flopsPerUnit; // of a column of rates, such as "cuBLAS (TFLOPS)"
    std::string provider;               // of a column such as "triton_ms"
    std::string recipe;                 // as spelt in one such as "fp8_ms"
    std::string pass;                   // the word's value for one such as "fwd_ms"

    bool isPlain() const { return provider.empty() && recipe.empty() && pass.empty(); }
};

// In order of preference. An Unnamed time ranks low, since it may cover a whole loop.
enum class TimeStatistic { Median, Mean, Unnamed, Least, FromRate };

struct TimeMatch {
    TimeColumn column;
    TimeStatistic statistic = TimeStatistic::Unnamed;
    bool isBackward = false; // "bwd" does not say whether it covers one gradient or both
};

// Empty unless the column holds the measured time of a call, or its FLOPs a second. A spread, a
// total, a warm-up or a modelled time is neither.
std::optional<TimeMatch> matchTimeHeading(std::string_view heading);

} // namespace rafter
