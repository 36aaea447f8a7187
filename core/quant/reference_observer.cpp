#include "core/quant/reference_observer.h"

#include "core/quant/buffers.h"

#include <algorithm>
#include <array>

namespace rafter {
namespace {

template <typename Visit>
void forEachValue(DataType type, const void* batch, std::int64_t count, Visit visit) {
    std::array<float, 2048> buffer{};
    for (std::int64_t done = 0; done < count; done += std::ssize(buffer)) {
        const auto values = std::span(buffer).first(std::min(std::ssize(buffer), count - done));
        decodeValues(type, static_cast<const std::byte*>(batch) + rowBytes(type, done), values);
        for (const float value : values)
            visit(value);
    }
}

} // namespace

ReferenceObserver::ReferenceObserver(const ObserverSpec& observer)
    : m_observer(observer), m_state(observer) {}

void ReferenceObserver::observe(const void* batch, const ChannelLayout& layout) {
    std::vector<ValueRange> seen(layout.channels);
    std::int64_t channel = 0;
    std::int64_t position = 0;
    forEachValue(m_observer.type, batch, layout.elements(), [&](float value) {
        takeValue(value, seen[channel], m_state.nonFinite);
        if (++position == layout.inner) {
            position = 0;
            channel = channel + 1 == layout.channels ? 0 : channel + 1;
        }
    });

    const int bins = binCountOf(m_observer);
    if (bins == 0) {
        const float momentum = momentumOf(m_observer);
        for (std::size_t index = 0; index < seen.size(); ++index)
            m_state.ranges[index] = trackedRange(m_state.ranges[index], seen[index], momentum);
    } else if (!seen[0].isEmpty()) {
        const ValueRange range = joined(m_state.ranges[0], seen[0]);
        const Binning binning = binningOf(range, bins);
        std::vector<std::uint64_t> counts(bins);
        forEachValue(m_observer.type, batch, layout.elements(), [&](float value) {
            if (isFinite(value))
                ++counts[binning.binOf(value)];
        });
        m_state.addToHistogram(range, counts);
    }
}

Observation ReferenceObserver::observation() {
    const CodeRange codes = codeRangeOf(m_observer);
    if (binCountOf(m_observer) > 0) {
        m_state.searchHistogram(codes);
    } else {
        for (std::size_t index = 0; index < m_state.ranges.size(); ++index)
            m_state.params[index] = chooseParams(m_state.ranges[index], codes);
    }
    return m_state.observation();
}

} // namespace rafter
