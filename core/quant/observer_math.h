#pragma once

#include "core/quant/host_device.h"

// The float32 arithmetic of PyTorch's observers, which the reference and both workers share. Where
// PyTorch's formula would overflow, a second formula takes over.
namespace rafter {

// The range of the finite values seen. It starts empty.
struct ValueRange {
    float low = INFINITY;
    float high = -INFINITY;

    RAFTER_HOST_DEVICE bool isEmpty() const { return low > high; }
};

RAFTER_HOST_DEVICE inline ValueRange joined(ValueRange one, ValueRange other) {
    return {other.low < one.low ? other.low : one.low,
            other.high > one.high ? other.high : one.high};
}

struct NonFiniteCounts {
    std::uint64_t nans = 0;
    std::uint64_t infinities = 0;
};

// Adds a value to the range or, if it is not finite, to the counts.
RAFTER_HOST_DEVICE inline void takeValue(float value, ValueRange& range, NonFiniteCounts& counts) {
    if (isFinite(value))
        range = joined(range, {value, value});
    else if (isNan(value))
        ++counts.nans;
    else
        ++counts.infinities;
}

RAFTER_HOST_DEVICE inline float movedTowards(float value, float target, float momentum) {
    const float moved = value + momentum * (target - value);
    return isFinite(moved) ? moved : (1 - momentum) * value + momentum * target;
}

// The state after a batch. A momentum of 0 means the running minimum and maximum.
RAFTER_HOST_DEVICE inline ValueRange trackedRange(ValueRange state, ValueRange batch,
                                                  float momentum) {
    const ValueRange widest = joined(state, batch);
    const float low = movedTowards(state.low, batch.low, momentum);
    const float high = movedTowards(state.high, batch.high, momentum);
    // Rounding can carry the two ends of a narrow range past each other.
    const ValueRange moved{low, high < low ? low : high};
    const bool averages = momentum > 0 && !state.isEmpty() && !batch.isEmpty();
    return {averages ? moved.low : widest.low, averages ? moved.high : widest.high};
}

// The codes of the quantized type.
struct CodeRange {
    float lowest = 0;
    float highest = 255;
    bool symmetric = false;
};

struct QuantParams {
    float scale = 1;
    std::int32_t zeroPoint = 0;
};

RAFTER_HOST_DEVICE inline QuantParams chooseParams(ValueRange range, CodeRange codes) {
    constexpr float smallestScale = 0x1p-23F;
    const float low = range.low < 0 ? range.low : 0;
    const float high = range.high > 0 ? range.high : 0;
    const float steps = codes.highest - codes.lowest;
    // Symmetric ranges and those that would overflow are measured in halves.
    const bool halves = codes.symmetric || !isFinite(high - low);
    const float half = codes.symmetric ? (high > -low ? high : -low) : high / 2 - low / 2;
    const float step = (halves ? half : high - low) / (halves ? steps / 2 : steps);
    const float scale = step > smallestScale ? step : smallestScale;
    const float zeroPoint = codes.symmetric ? codes.lowest + (steps + 1) / 2
                                            : clampFloat(codes.lowest - roundSmall(low / scale),
                                                         codes.lowest, codes.highest);
    return {range.isEmpty() ? 1 : scale,
            static_cast<std::int32_t>(range.isEmpty() ? 0 : zeroPoint)};
}

// Quantizes and dequantizes. Infinities saturate, and NaN stays NaN.
struct FakeQuantizer {
    float scale = 1;
    float inverseScale = 1;
    float lowest = 0; // codes, less the zero point
    float highest = 0;

    RAFTER_HOST_DEVICE float operator()(float value) const {
        return roundSmall(clampFloat(value * inverseScale, lowest, highest)) * scale;
    }
};

RAFTER_HOST_DEVICE inline FakeQuantizer fakeQuantizer(QuantParams params, CodeRange codes) {
    const auto zeroPoint = static_cast<float>(params.zeroPoint);
    return {params.scale, 1 / params.scale, codes.lowest - zeroPoint, codes.highest - zeroPoint};
}

// A tensor as [outer, channels, inner]. The `inner` neighbours of one channel are a run.
struct ChannelLayout {
    std::int64_t outer = 1;
    std::int64_t channels = 1;
    std::int64_t inner = 1;

    RAFTER_HOST_DEVICE std::int64_t rowLength() const { return channels * inner; }
    RAFTER_HOST_DEVICE std::int64_t elements() const { return outer * channels * inner; }
    RAFTER_HOST_DEVICE std::int64_t channelOf(std::int64_t index) const {
        return index / inner % channels;
    }
};

} // namespace rafter
