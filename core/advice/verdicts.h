#pragma once

#include "core/analysis/rows.h"

// A row's speed-up in plain words. Plain text, never markup.
namespace rafter {

// One sentence on why the verdict is what it is. Empty for the baseline, or without a speed-up.
std::string whyVerdict(const Row& row);

constexpr std::int64_t largestSearchedM = 65536;

// A range of m that includes both ends. If it ends at largestSearchedM, it has no upper limit.
struct GainingRange {
    std::int64_t first = 0;
    std::int64_t last = 0;

    bool operator==(const GainingRange&) const = default;
};

// Likely: the estimated speed-up is above 1.05. Clear: its whole interval is.
enum class Gain { Likely, Clear };
bool gains(const std::optional<Speedup>& speedup, Gain gain);

// The values of m (of `batch`, for a convolution) at which the estimated speed-up is above 1.05.
// There may be several ranges, because tiles fill and spill. Five values an octave are tried.
std::vector<GainingRange> gainingRanges(const Row& row, Gain gain = Gain::Likely);

// "It is expected to pay when m is at most 128 or at least 512." Empty where whyVerdict is.
std::string describeGainingRanges(const Row& row);

} // namespace rafter
