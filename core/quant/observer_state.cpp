#include "core/quant/observer_state.h"

#include <algorithm>
#include <array>

namespace rafter {
namespace {

double totalError(std::span<const float> counts, BinSpan kept) {
    constexpr int laneCount = 16; // `counts` is padded to this, so that the compiler vectorizes
    const BinError errorOf(kept);
    std::array<double, laneCount> sums{};
    for (int first = 0; first < std::ssize(counts); first += laneCount) {
        for (int lane = 0; lane < laneCount; ++lane)
            sums[lane] += counts[first + lane] * errorOf(first + lane);
    }
    double total = 0;
    for (const double sum : sums)
        total += sum;
    return total;
}

} // namespace

ChannelLayout layoutOf(const ObserverSpec& observer) {
    const bool hasChannels = observer.isPerChannel() && observer.shape.at(observer.axis) != 1;
    ChannelLayout layout;
    for (std::int64_t axis = 0; axis < std::ssize(observer.shape); ++axis) {
        if (!hasChannels || axis > observer.axis)
            layout.inner *= observer.shape[axis];
        else if (axis < observer.axis)
            layout.outer *= observer.shape[axis];
        else
            layout.channels = observer.shape[axis];
    }
    return layout;
}

CodeRange codeRangeOf(const ObserverSpec& observer) {
    const float count = observer.reduceRange ? 128 : 256;
    const float lowest = observer.quantizedType == QuantizedType::Qint8 ? -count / 2 : 0;
    return {lowest, lowest + count - 1, observer.scheme == Scheme::Symmetric};
}

float momentumOf(const ObserverSpec& observer) {
    const bool averages = observer.kind == ObserverKind::MovingAverage ||
                          observer.kind == ObserverKind::MovingAveragePerChannel;
    return averages ? std::max(static_cast<float>(observer.momentum), smallestNormalFloat) : 0;
}

int binCountOf(const ObserverSpec& observer) {
    return observer.kind == ObserverKind::Histogram ? static_cast<int>(observer.bins) : 0;
}

ObserverState::ObserverState(const ObserverSpec& observer)
    : ranges(layoutOf(observer).channels), params(ranges.size()), histogram(binCountOf(observer)) {}

void ObserverState::addToHistogram(ValueRange range, std::span<const std::uint64_t> counts) {
    const int bins = static_cast<int>(histogram.size());
    if (range.low != ranges[0].low || range.high != ranges[0].high) {
        const std::vector<double> before = histogram;
        for (int bin = 0; bin < bins; ++bin)
            histogram[bin] = rebinnedCount(before.data(), bins, ranges[0], range, bin);
        ranges[0] = range;
    }
    for (int bin = 0; bin < bins; ++bin)
        histogram[bin] += static_cast<double>(static_cast<std::int64_t>(counts[bin]));
}

void ObserverState::searchHistogram(CodeRange codes) {
    searchedRange = ranges[0];
    if (searchedRange.low < searchedRange.high) {
        const int bins = static_cast<int>(histogram.size());
        std::vector<float> counts((bins + 15) / 16 * 16);
        std::vector<float> cumulative(bins);
        double sum = 0;
        for (int bin = 0; bin < bins; ++bin) {
            sum += histogram[bin];
            counts[bin] = static_cast<float>(histogram[bin]);
            cumulative[bin] = static_cast<float>(sum);
        }
        const BinSpan kept = searchBins(cumulative.data(), bins,
                                        [&](BinSpan span) { return totalError(counts, span); });
        searchedRange = rangeOfBins(searchedRange, bins, kept);
    }
    params[0] = chooseParams(searchedRange, codes);
}

Observation ObserverState::observation() const {
    Observation result;
    for (std::size_t channel = 0; channel < ranges.size(); ++channel) {
        const ValueRange covered = histogram.empty() ? ranges[channel] : searchedRange;
        result.min.push_back(ranges[channel].low);
        result.max.push_back(ranges[channel].high);
        result.rangeMin.push_back(covered.low);
        result.rangeMax.push_back(covered.high);
        result.scale.push_back(params[channel].scale);
        result.zeroPoint.push_back(params[channel].zeroPoint);
    }
    // Rounding the running sum, and not each bin, keeps the total.
    double sum = 0;
    std::uint64_t reported = 0;
    for (const double count : histogram) {
        sum += count;
        result.histogram.push_back(static_cast<std::uint64_t>(std::llround(sum)) - reported);
        reported += result.histogram.back();
    }
    result.nanCount = nonFinite.nans;
    result.infinityCount = nonFinite.infinities;
    return result;
}

} // namespace rafter
