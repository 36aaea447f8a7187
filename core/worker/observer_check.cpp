#include "core/worker/observer_check.h"

#include "core/base/error.h"
#include "core/base/units.h"
#include "core/quant/buffers.h"
#include "core/quant/casts.h"
#include "core/quant/reference_observer.h"
#include "core/quant/seeded_data.h"
#include "core/worker/verify.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

template <typename Value>
std::optional<std::string> firstDifference(std::string_view name, const std::vector<Value>& actual,
                                           const std::vector<Value>& expected) {
    if (actual.size() != expected.size())
        return fmt::format("{} has {} entries, not {}", name, actual.size(), expected.size());
    for (std::size_t index = 0; index < actual.size(); ++index) {
        if (actual[index] != expected[index])
            return fmt::format("{}[{}] is {}, but the reference gives {}", name, index,
                               actual[index], expected[index]);
    }
    return std::nullopt;
}

} // namespace

std::vector<std::byte> makeObserverInput(const Workload& workload) {
    const std::int64_t count = elementCount(workload.observer());
    const DataType type = workload.observer().type;
    const SeededData data(workload.data, workload.seed, stream::activations);
    std::vector<std::byte> input(rowBytes(type, count));
    std::vector<float> values;
    for (std::int64_t done = 0; done < count; done += std::ssize(values)) {
        values.resize(std::min<std::int64_t>(4096, count - done));
        data.fill(values, done);
        if (workload.activation == Activation::Relu) {
            for (float& value : values)
                value = (value + std::abs(value)) / 2;
        }
        encodeValues(type, values, input.data() + rowBytes(type, done));
    }
    return input;
}

ObserverCheck::ObserverCheck(const ObserverSpec& observer, const void* input)
    : m_observer(observer) {
    ReferenceObserver reference(observer);
    reference.observe(input, earlierBatch());
    reference.observe(input, layoutOf(observer));
    m_expected = reference.observation();
}

ChannelLayout ObserverCheck::earlierBatch() const {
    const ChannelLayout layout = layoutOf(m_observer);
    return {ceilDiv(layout.outer, 16), layout.channels, ceilDiv(layout.inner, 16)};
}

std::optional<std::string> ObserverCheck::verifyState(const Observation& actual) const {
    return differenceBetween(actual, m_expected);
}

std::optional<std::string> ObserverCheck::verifyFakeQuantized(const void* input,
                                                              const void* output) const {
    constexpr std::int64_t edgeSamples = 2048;
    constexpr std::int64_t randomSamples = 32768;
    const DataType type = m_observer.type;
    const ChannelLayout layout = layoutOf(m_observer);
    const std::int64_t count = layout.elements();
    const SeededData places(Distribution::Uniform, 0, 0);
    for (std::int64_t sample = -edgeSamples; sample < edgeSamples + randomSamples; ++sample) {
        const std::int64_t index = sample < edgeSamples
                                       ? (sample % count + count) % count
                                       : static_cast<std::int64_t>(places.bitsAt(sample) % count);
        const std::int64_t channel = layout.channelOf(index);
        const FakeQuantizer quantizer = fakeQuantizer(
            {m_expected.scale[channel], m_expected.zeroPoint[channel]}, codeRangeOf(m_observer));
        const float expected = roundTo(type, quantizer(decodeElement(type, input, index)));
        const auto actual = static_cast<float>(decodeElement(type, output, index));
        if (actual != expected)
            return fmt::format("fake-quantized element {} is {}, but the reference gives {}", index,
                               actual, expected);
    }
    return verifyFinite(output, type, count);
}

std::optional<std::string> differenceBetween(const Observation& actual,
                                             const Observation& expected) {
    using Counts = std::vector<std::uint64_t>;
    for (const auto& difference :
         {firstDifference("min", actual.min, expected.min),
          firstDifference("max", actual.max, expected.max),
          firstDifference("histogram", actual.histogram, expected.histogram),
          firstDifference("range_min", actual.rangeMin, expected.rangeMin),
          firstDifference("range_max", actual.rangeMax, expected.rangeMax),
          firstDifference("scale", actual.scale, expected.scale),
          firstDifference("zero_point", actual.zeroPoint, expected.zeroPoint),
          firstDifference("nan_count", Counts{actual.nanCount}, {expected.nanCount}),
          firstDifference("inf_count", Counts{actual.infinityCount}, {expected.infinityCount})}) {
        if (difference)
            return difference;
    }
    return std::nullopt;
}

void requireSameObserver(const ObserverSpec& running, const ObserverSpec& next) {
    ObserverSpec continued = running;
    continued.shape = next.shape;
    continued.axis = next.axis;
    continued.type = next.type;
    if (continued != next)
        throw InputError("A batch for another observer must be marked as its first.");
    if (channelCount(next) != channelCount(running))
        throw InputError(fmt::format("This batch has {} channels, but the first had {}.",
                                     channelCount(next), channelCount(running)));
}

} // namespace rafter
