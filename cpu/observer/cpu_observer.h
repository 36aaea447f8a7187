#pragma once

#include "core/quant/observer_state.h"

namespace rafter::cpu {

// Any kind of observer, on all of OpenMP's threads. Batches may differ in type and layout, but
// must have the observer's number of channels.
class CpuObserver {
public:
    explicit CpuObserver(const ObserverSpec& observer);

    const ObserverSpec& spec() const { return m_observer; }

    void observe(const void* batch, DataType type, const ChannelLayout& layout);
    void computeParams();

    // With the parameters last computed.
    void fakeQuantize(const void* input, void* output, DataType type,
                      const ChannelLayout& layout) const;
    Observation observation() const { return m_state.observation(); }

private:
    void mergeShares(int shares);
    void countBins(const void* batch, DataType type, const ChannelLayout& layout, ValueRange range);

    ObserverSpec m_observer;
    ObserverState m_state;
    // For each share of the work. The ranges are empty and the counts zero between batches.
    std::vector<std::vector<ValueRange>> m_batchRanges;
    std::vector<std::vector<std::uint32_t>> m_binCounts;
    std::vector<std::uint64_t> m_batchHistogram;
};

} // namespace rafter::cpu
