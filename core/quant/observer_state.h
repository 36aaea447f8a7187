#pragma once

#include "core/protocol/messages.h"
#include "core/quant/histogram_math.h"

#include <span>

namespace rafter {

ChannelLayout layoutOf(const ObserverSpec& observer); // one channel unless per-channel
CodeRange codeRangeOf(const ObserverSpec& observer);
float momentumOf(const ObserverSpec& observer); // 0 unless a moving average
int binCountOf(const ObserverSpec& observer);   // 0 unless a histogram

// What an observer carries from batch to batch, and the parameters last computed from that.
struct ObserverState {
    explicit ObserverState(const ObserverSpec& observer);

    std::vector<ValueRange> ranges; // one for each channel, as are the params
    std::vector<QuantParams> params;
    std::vector<double> histogram; // over ranges[0]
    ValueRange searchedRange;
    NonFiniteCounts nonFinite;

    // Widens the histogram to `range`, and adds `counts`, which were binned over that range.
    void addToHistogram(ValueRange range, std::span<const std::uint64_t> counts);

    // Sets searchedRange and params from the histogram.
    void searchHistogram(CodeRange codes);

    Observation observation() const;
};

} // namespace rafter
