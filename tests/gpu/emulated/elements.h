#pragma once

#include "core/quant/buffers.h"

#include <cmath>
#include <cstring>

namespace rafter::emulation {

inline void storeElement(DataType type, void* data, std::int64_t index, double value) {
    void* target = static_cast<std::byte*>(data) + rowBytes(type, index);
    const auto narrow = static_cast<float>(value);
    const auto integer = static_cast<std::int32_t>(std::lrint(value));
    if (type == DataType::Fp64)
        std::memcpy(target, &value, sizeof(value));
    else if (type == DataType::Int32)
        std::memcpy(target, &integer, sizeof(integer));
    else
        encodeValues(type, {&narrow, 1}, target);
}

inline bool isAlignedTo(const void* address, std::uintptr_t bytes) {
    return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

} // namespace rafter::emulation
