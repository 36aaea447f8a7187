#include "cpu/observer/cpu_observer.h"

#include "cpu/observer/partition.h"

#include <omp.h>

#include <array>
#include <atomic>
#include <numeric>
#include <utility>

namespace rafter::cpu {
namespace {

constexpr std::int64_t cacheLinePadding = 16; // entries, so that threads write to separate lines

// The team keeps its size even for fewer shares: OpenMP would end the spare threads.
template <typename Work>
void runShares(int shares, const Work& work) {
    if (shares == 1)
        return work(0);
#pragma omp parallel for schedule(static, 1)
    for (int share = 0; share < shares; ++share)
        work(share);
}

Partition partitionOf(const ChannelLayout& layout, DataType type) {
    return {layout, bitsOf(type) / 8, omp_get_max_threads()};
}

const void* elementAt(const void* data, DataType type, std::int64_t index) {
    return static_cast<const std::byte*>(data) + rowBytes(type, index);
}

// Calls visit(column, channel) along a tile's row.
template <typename Visit>
void forEachColumn(const ChannelLayout& layout, std::int64_t offset, const Tile& tile,
                   const Visit& visit) {
    std::int64_t channel = layout.channelOf(offset);
    std::int64_t position = offset % layout.inner;
    for (std::int64_t column = 0; column < tile.width; ++column) {
        visit(column, channel);
        if (++position == layout.inner) {
            position = 0;
            channel = channel + 1 == layout.channels ? 0 : channel + 1;
        }
    }
}

bool columnsAreChannels(const ChannelLayout& layout, const Tile& tile) {
    return layout.inner == 1 && tile.stride == layout.channels;
}

NonFiniteCounts scanShare(const void* batch, DataType type, const ChannelLayout& layout,
                          const Partition& partition, int share, ValueRange* ranges) {
    const ObserverKernels& kernels = observerKernels(type);
    NonFiniteCounts nonFinite;
    if (!partition.usesColumns()) {
        partition.forEachRuns(share, [&](std::int64_t offset, std::int64_t length,
                                         std::int64_t runs, std::int64_t channel) {
            kernels.scanRuns(elementAt(batch, type, offset), length, runs, ranges + channel,
                             nonFinite);
        });
        return nonFinite;
    }
    partition.forEachTile(share, [&](std::int64_t offset, const Tile& tile) {
        const void* data = elementAt(batch, type, offset);
        if (columnsAreChannels(layout, tile))
            return kernels.scanColumns(data, tile, ranges + layout.channelOf(offset), nonFinite);
        std::array<ValueRange, tileColumns> columns;
        kernels.scanColumns(data, tile, columns.data(), nonFinite);
        forEachColumn(layout, offset, tile, [&](std::int64_t column, std::int64_t channel) {
            ranges[channel] = joined(ranges[channel], columns[column]);
        });
    });
    return nonFinite;
}

} // namespace

CpuObserver::CpuObserver(const ObserverSpec& observer)
    : m_observer(observer), m_state(observer), m_batchHistogram(binCountOf(observer)) {}

void CpuObserver::observe(const void* batch, DataType type, const ChannelLayout& layout) {
    if (layout.elements() == 0)
        return;
    const Partition partition = partitionOf(layout, type);
    const bool ownChannels = partition.splitsChannels();
    const int lists = ownChannels ? 1 : partition.shares();
    while (std::ssize(m_batchRanges) < lists)
        m_batchRanges.emplace_back(layout.channels + cacheLinePadding);

    const auto track = [&](IndexRange channels) {
        observerKernels(type).trackRanges(&m_state.ranges[channels.begin],
                                          &m_batchRanges[0][channels.begin], channels.size(),
                                          momentumOf(m_observer));
    };
    runShares(partition.shares(), [&](int share) {
        const NonFiniteCounts found = scanShare(batch, type, layout, partition, share,
                                                m_batchRanges[ownChannels ? 0 : share].data());
        if (found.nans + found.infinities > 0) {
            std::atomic_ref(m_state.nonFinite.nans) += found.nans;
            std::atomic_ref(m_state.nonFinite.infinities) += found.infinities;
        }
        if (ownChannels)
            track(partition.channelsOf(share));
    });
    mergeShares(lists);

    if (m_observer.kind == ObserverKind::Histogram) {
        const ValueRange seen = std::exchange(m_batchRanges[0][0], {});
        if (!seen.isEmpty())
            countBins(batch, type, layout, joined(m_state.ranges[0], seen));
    } else if (!ownChannels) {
        track({0, layout.channels});
    }
}

void CpuObserver::mergeShares(int shares) {
    std::vector<ValueRange>& merged = m_batchRanges[0];
    for (int share = 1; share < shares; ++share)
        observerKernels(DataType::Fp32)
            .trackRanges(merged.data(), m_batchRanges[share].data(), std::ssize(m_state.ranges), 0);
}

void CpuObserver::countBins(const void* batch, DataType type, const ChannelLayout& layout,
                            ValueRange range) {
    // The threads' own counters have 32 bits, to stay in L1, and are emptied before they can wrap.
    constexpr std::int64_t roundLength = std::int64_t{1} << 31;
    const int bins = binCountOf(m_observer);
    const Binning binning = binningOf(range, bins);
    const int shares = partitionOf(layout, type).shares();
    while (std::ssize(m_binCounts) < shares)
        m_binCounts.emplace_back((bins + cacheLinePadding) * binCopies);

    std::fill(m_batchHistogram.begin(), m_batchHistogram.end(), 0);
    for (std::int64_t done = 0; done < layout.elements(); done += roundLength) {
        const std::int64_t length = std::min(roundLength, layout.elements() - done);
        runShares(shares, [&](int share) {
            const IndexRange part = evenShare(length, share, shares, 64);
            observerKernels(type).countBins(elementAt(batch, type, done + part.begin), part.size(),
                                            binning, m_binCounts[share].data());
        });
        for (int share = 0; share < shares; ++share) {
            std::vector<std::uint32_t>& counts = m_binCounts[share];
            for (int bin = 0; bin < bins; ++bin)
                m_batchHistogram[bin] +=
                    std::reduce(&counts[bin * binCopies], &counts[(bin + 1) * binCopies]);
            std::fill(counts.begin(), counts.end(), 0);
        }
    }
    m_state.addToHistogram(range, m_batchHistogram);
}

void CpuObserver::computeParams() {
    constexpr std::int64_t leastShareChannels = 4096;
    const CodeRange codes = codeRangeOf(m_observer);
    if (m_observer.kind == ObserverKind::Histogram)
        return m_state.searchHistogram(codes);
    const std::int64_t channels = std::ssize(m_state.ranges);
    const auto shares = static_cast<int>(
        std::clamp<std::int64_t>(channels / leastShareChannels, 1, omp_get_max_threads()));
    runShares(shares, [&](int share) {
        const IndexRange part = evenShare(channels, share, shares);
        observerKernels(DataType::Fp32)
            .chooseAllParams(m_state.ranges.data() + part.begin, m_state.params.data() + part.begin,
                             part.size(), codes);
    });
}

void CpuObserver::fakeQuantize(const void* input, void* output, DataType type,
                               const ChannelLayout& layout) const {
    if (layout.elements() == 0)
        return;
    const ObserverKernels& kernels = observerKernels(type);
    const Partition partition = partitionOf(layout, type);
    const CodeRange codes = codeRangeOf(m_observer);
    const auto outputAt = [&](std::int64_t offset) {
        return static_cast<std::byte*>(output) + rowBytes(type, offset);
    };
    const auto quantizeRuns = [&](std::int64_t offset, std::int64_t length, std::int64_t runs,
                                  std::int64_t channel) {
        kernels.fakeQuantizeRuns(elementAt(input, type, offset), outputAt(offset), length, runs,
                                 &m_state.params[channel], codes);
    };
    const auto quantizeTile = [&](std::int64_t offset, const Tile& tile) {
        const auto quantizeWith = [&](const QuantParams* params) {
            kernels.fakeQuantizeColumns(elementAt(input, type, offset), outputAt(offset), tile,
                                        params, codes);
        };
        if (columnsAreChannels(layout, tile))
            return quantizeWith(&m_state.params[layout.channelOf(offset)]);
        std::array<QuantParams, tileColumns> columns;
        forEachColumn(layout, offset, tile, [&](std::int64_t column, std::int64_t channel) {
            columns[column] = m_state.params[channel];
        });
        quantizeWith(columns.data());
    };
    runShares(partition.shares(), [&](int share) {
        if (partition.usesColumns())
            partition.forEachTile(share, quantizeTile);
        else
            partition.forEachRuns(share, quantizeRuns);
    });
}

} // namespace rafter::cpu
