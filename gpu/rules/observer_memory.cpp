#include "gpu/rules/observer_memory.h"

#include "core/base/units.h"
#include "core/quant/observer_state.h"

#include <algorithm>
#include <memory>

namespace rafter::gpu {
namespace {

// Returns the bytes that the arrays take. Without `memory` it leaves their pointers null.
std::int64_t layOutObserver(const ObserverSpec& spec, std::byte* memory, DeviceObserver& observer) {
    observer = {layoutOf(spec).channels, binCountOf(spec), momentumOf(spec), codeRangeOf(spec)};
    std::int64_t used = 0;
    const auto place = [&]<typename Entry>(Entry*& array, std::int64_t count) {
        array = memory ? reinterpret_cast<Entry*>(memory + used) : nullptr;
        used += roundUp(count * static_cast<std::int64_t>(sizeof(Entry)), 32);
    };
    place(observer.ranges, observer.channels);
    place(observer.params, observer.channels);
    place(observer.batchKeys, observer.channels);
    place(observer.nonFinite, 2);
    place(observer.searchedRange, 1);
    place(observer.histogram, observer.bins);
    place(observer.batchCounts, observer.bins);
    place(observer.merged, observer.bins);
    place(observer.cumulative, observer.bins);
    return used;
}

} // namespace

std::int64_t observerStateBytes(const ObserverSpec& observer) {
    DeviceObserver unplaced;
    return layOutObserver(observer, nullptr, unplaced);
}

DeviceObserver observerAt(const ObserverSpec& observer, void* memory) {
    DeviceObserver placed;
    layOutObserver(observer, static_cast<std::byte*>(memory), placed);
    return placed;
}

std::vector<std::byte> firstObserverImage(const ObserverSpec& observer) {
    std::vector<std::byte> image(observerStateBytes(observer));
    const DeviceObserver placed = observerAt(observer, image.data());
    std::uninitialized_fill_n(placed.ranges, placed.channels, ValueRange{});
    std::uninitialized_fill_n(placed.params, placed.channels, QuantParams{});
    std::uninitialized_fill_n(placed.searchedRange, 1, ValueRange{});
    return image;
}

Observation observationOfImage(const ObserverSpec& observer, std::vector<std::byte> image) {
    const DeviceObserver placed = observerAt(observer, image.data());
    ObserverState state(observer);
    std::copy_n(placed.ranges, placed.channels, state.ranges.begin());
    std::copy_n(placed.params, placed.channels, state.params.begin());
    std::copy_n(placed.histogram, placed.bins, state.histogram.begin());
    state.searchedRange = *placed.searchedRange;
    state.nonFinite = {placed.nonFinite[0], placed.nonFinite[1]};
    return state.observation();
}

} // namespace rafter::gpu
