#pragma once

#include "core/quant/observer_math.h"

// The histogram observer's arithmetic, in pieces that one thread or a block of them can drive.
// Re-binning splits counts, so the running ones are float64, which is exact up to 2^53.
namespace rafter {

// Equal bins over a range that is not empty.
struct Binning {
    float shrink = 1; // a power of two that keeps huge ranges finite; 0 for a range of one value
    float low = 0;
    float width = 1;
    float bins = 1;

    // The bin of a value in the range. It divides, as PyTorch does, because multiplying by a
    // reciprocal would put some values in another bin.
    RAFTER_HOST_DEVICE int binOf(float value) const {
        // The floor changes no bin, but keeps zeros off the slow path of a GPU's division.
        const float offset = (value * shrink - low) * bins;
        const float position = (offset > width / 2 ? offset : width / 2) / width;
        return static_cast<int>(position < bins - 1 ? position : bins - 1);
    }
};

RAFTER_HOST_DEVICE inline Binning binningOf(ValueRange range, int bins) {
    const auto count = static_cast<float>(bins);
    if (range.low == range.high)
        return {0, -1, 2, count};
    const float shrink = isFinite((range.high - range.low) * count) ? 1 : 0x1p-32F;
    return {shrink, range.low * shrink, range.high * shrink - range.low * shrink, count};
}

// The count in `bin` once a histogram over `from` is spread over `to`, which contains it. Each old
// bin splits into 16 parts, and a part goes where its middle lies.
RAFTER_HOST_DEVICE inline double rebinnedCount(const double* counts, int bins, ValueRange from,
                                               ValueRange to, int bin) {
    constexpr int split = 16;
    if (from.isEmpty())
        return 0;
    if (from.low == to.low && from.high == to.high)
        return counts[bin];
    if (from.low == from.high) {
        const int held = binningOf(from, bins).binOf(from.low);
        return binningOf(to, bins).binOf(from.low) == bin ? counts[held] : 0;
    }
    const int parts = split * bins;
    const double partsPerUnit = parts / (static_cast<double>(from.high) - from.low);
    const double binWidth = (static_cast<double>(to.high) - to.low) / bins;
    const auto firstPart = [&](int edge) {
        const double offset = edge * binWidth - (static_cast<double>(from.low) - to.low);
        const double part = edge == bins ? parts : ceil(offset * partsPerUnit - 0.5);
        return static_cast<int>(part < 0 ? 0 : (part > parts ? parts : part));
    };
    const int end = firstPart(bin + 1);
    double count = 0;
    for (int part = firstPart(bin); part < end;) {
        const int next = (part / split + 1) * split < end ? (part / split + 1) * split : end;
        const int source = part / split;
        count += counts[source] * (next - part) / split;
        part = next;
    }
    return count;
}

struct BinSpan {
    int first = 0;
    int last = 0; // inclusive
};

// The mean squared error of the values in a bin, were `kept` quantized to 256 levels. Its unit is
// the bin's width, so no range is too small or too large for it.
class BinError {
public:
    RAFTER_HOST_DEVICE explicit BinError(BinSpan kept)
        : m_first(kept.first), m_step(static_cast<float>(kept.last - kept.first + 1) / 256),
          m_inverseStep(1 / m_step) {}

    RAFTER_HOST_DEVICE float operator()(int bin) const {
        const auto start = static_cast<float>(bin - m_first);
        const float firstLevel = levelAt(start);
        const float lastLevel = levelAt(start + 1);
        const float from = start - (firstLevel + 0.5F) * m_step;
        const float to = start + 1 - (lastLevel + 0.5F) * m_step;
        const float across = (lastLevel - firstLevel) * (m_step * m_step * m_step / 12) +
                             (to * to * to - from * from * from) * (1.0F / 3);
        // The same integral within one level, where the cubes would cancel.
        return firstLevel == lastLevel ? from * to + 1.0F / 3 : across;
    }

private:
    RAFTER_HOST_DEVICE float levelAt(float position) const {
        return static_cast<float>(static_cast<int>(clampFloat(position * m_inverseStep, 0, 255)));
    }

    int m_first;
    float m_step;
    float m_inverseStep;
};

// The first of [begin, end) at which a predicate that is false and then true holds; else `end`.
template <typename Predicate>
RAFTER_HOST_DEVICE int firstWhere(int begin, int end, const Predicate& holds) {
    while (begin < end) {
        const int middle = begin + (end - begin) / 2;
        if (holds(middle))
            end = middle;
        else
            begin = middle + 1;
    }
    return begin;
}

// PyTorch's greedy search. It trims 0.001% of the values at a time, from the side where that frees
// more bins, until the error rises. `cumulative` holds inclusive sums; errorOf(BinSpan) sums
// count × BinError. PyTorch's linear scans are bisections here, with the same outcome.
template <typename ErrorOf>
RAFTER_HOST_DEVICE BinSpan searchBins(const float* cumulative, int bins, const ErrorOf& errorOf) {
    constexpr int allSteps = 100'000;
    const double countPerStep = static_cast<double>(cumulative[bins - 1]) / allSteps;
    const auto countAt = [&](int steps) { return static_cast<float>(steps * countPerStep); };
    BinSpan kept{0, bins - 1};
    double leastError = INFINITY;
    for (int lowSteps = 0, highSteps = allSteps; lowSteps < highSteps;) {
        const float below = countAt(lowSteps + 1);
        const float above = countAt(highSteps - 1);
        const int first =
            firstWhere(kept.first, kept.last, [&](int bin) { return cumulative[bin] >= below; });
        const int last = firstWhere(kept.first + 1, kept.last + 1,
                                    [&](int bin) { return cumulative[bin] > above; }) -
                         1;
        if (first == kept.first && last == kept.last) {
            if (first == last)
                break;
            // Steps from the top that free no bin change nothing else, so take them all at once.
            highSteps = firstWhere(lowSteps, highSteps - 1,
                                   [&](int steps) { return countAt(steps) >= cumulative[last]; });
            continue;
        }
        const bool trimsLow = first - kept.first > kept.last - last;
        const BinSpan proposal{trimsLow ? first : kept.first, trimsLow ? kept.last : last};
        const double error = errorOf(proposal);
        if (error > leastError)
            break;
        lowSteps += trimsLow ? 1 : 0;
        highSteps -= trimsLow ? 0 : 1;
        leastError = error;
        kept = proposal;
    }
    return kept;
}

RAFTER_HOST_DEVICE inline ValueRange rangeOfBins(ValueRange range, int bins, BinSpan kept) {
    const float shrink = isFinite(range.high - range.low) ? 1 : 0.5F;
    const float low = range.low * shrink;
    const float width = (range.high * shrink - low) / static_cast<float>(bins);
    const float high = (low + width * static_cast<float>(kept.last + 1)) / shrink;
    return {(low + width * static_cast<float>(kept.first)) / shrink,
            isFinite(high) ? high : range.high};
}

} // namespace rafter
