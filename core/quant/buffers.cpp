#include "core/quant/buffers.h"

#include "core/quant/casts.h"
#include "core/quant/constant_type.h"

#include <algorithm>

namespace rafter {
namespace {

template <typename Stored>
Stored loadStored(const void* buffer, std::size_t index) {
    Stored value{};
    std::memcpy(&value, static_cast<const std::byte*>(buffer) + index * sizeof value, sizeof value);
    return value;
}

template <typename Stored>
void store(void* buffer, std::size_t index, Stored value) {
    std::memcpy(static_cast<std::byte*>(buffer) + index * sizeof value, &value, sizeof value);
}

constexpr bool isNibble(DataType type) {
    return type == DataType::Int4 || type == DataType::E2m1;
}
constexpr bool isHalf(DataType type) {
    return type == DataType::Fp16 || type == DataType::Bf16;
}

inline std::uint32_t loadCode(DataType type, const void* buffer, std::size_t index) {
    if (isNibble(type))
        return (loadStored<std::uint8_t>(buffer, index / 2) >> (index % 2 * 4)) & 0xf;
    if (isHalf(type))
        return loadStored<std::uint16_t>(buffer, index);
    if (type == DataType::Fp32)
        return loadStored<std::uint32_t>(buffer, index);
    return loadStored<std::uint8_t>(buffer, index);
}

// Nibbles must be stored in order.
inline void storeCode(DataType type, void* buffer, std::size_t index, std::uint32_t code) {
    if (isNibble(type) && index % 2 == 1)
        code = loadStored<std::uint8_t>(buffer, index / 2) | code << 4;
    if (isHalf(type))
        store<std::uint16_t>(buffer, index, code);
    else if (type == DataType::Fp32)
        store(buffer, index, code);
    else
        store<std::uint8_t>(buffer, isNibble(type) ? index / 2 : index, code);
}

std::int32_t roundToInt32(float value) {
    const double held = std::clamp<double>(value, INT32_MIN, INT32_MAX);
    return isNan(value) ? 0 : static_cast<std::int32_t>(std::nearbyint(held));
}

} // namespace

void encodeValues(DataType type, std::span<const float> values, void* encoded) {
    if (type == DataType::Fp64) {
        for (std::size_t index = 0; index < values.size(); ++index)
            store<double>(encoded, index, values[index]);
    } else if (type == DataType::Int32) {
        for (std::size_t index = 0; index < values.size(); ++index)
            store(encoded, index, roundToInt32(values[index]));
    } else {
        withConstantType(type, [=](auto constant) __attribute__((flatten)) {
            for (std::size_t index = 0; index < values.size(); ++index)
                storeCode(constant, encoded, index, encodeAs(constant, values[index]));
        });
    }
}

std::vector<std::byte> encodeValues(DataType type, std::span<const float> values) {
    std::vector<std::byte> encoded(rowBytes(type, std::ssize(values)));
    encodeValues(type, values, encoded.data());
    return encoded;
}

void decodeValues(DataType type, const void* encoded, std::span<float> values) {
    if (type == DataType::Fp64 || type == DataType::Int32) {
        for (std::int64_t index = 0; index < std::ssize(values); ++index)
            values[index] = static_cast<float>(decodeElement(type, encoded, index));
        return;
    }
    withConstantType(type, [=](auto constant) __attribute__((flatten)) {
        for (std::size_t index = 0; index < values.size(); ++index)
            values[index] = decodeAs(constant, loadCode(constant, encoded, index));
    });
}

double decodeElement(DataType type, const void* encoded, std::int64_t index) {
    if (type == DataType::Fp64)
        return loadStored<double>(encoded, index);
    if (type == DataType::Int32)
        return loadStored<std::int32_t>(encoded, index);
    return decodeAs(type, loadCode(type, encoded, index));
}

float largestMagnitude(std::span<const float> values) {
    // Magnitudes order as their bits do, and an integer maximum has a quarter of the latency.
    std::uint32_t largest = 0;
    for (const float value : values) {
        const std::uint32_t bits = floatBits(value) & 0x7fffffff;
        largest = std::max(largest, bits < minifloat::infinityBits ? bits : 0);
    }
    return floatFromBits(largest);
}

float largestMagnitude(DataType type, const void* encoded, std::int64_t count) {
    float largest = 0;
    std::vector<float> chunk;
    for (std::int64_t first = 0; first < count; first += std::ssize(chunk)) {
        chunk.resize(std::min<std::int64_t>(4096, count - first));
        decodeValues(type, static_cast<const std::byte*>(encoded) + rowBytes(type, first), chunk);
        largest = std::max(largest, largestMagnitude(chunk));
    }
    return largest;
}

} // namespace rafter
