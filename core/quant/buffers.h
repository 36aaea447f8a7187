#pragma once

#include "core/workload/data_type.h"

#include <cstddef>
#include <span>
#include <vector>

// The casts of casts.h over buffers of any DataType, which need no alignment. 4-bit elements pack
// two to a byte, the even index in the low nibble.
namespace rafter {

// `encoded` holds rowBytes(type, values.size()) bytes.
void encodeValues(DataType type, std::span<const float> values, void* encoded);
std::vector<std::byte> encodeValues(DataType type, std::span<const float> values);
void decodeValues(DataType type, const void* encoded, std::span<float> values);

// Exact for every type.
double decodeElement(DataType type, const void* encoded, std::int64_t index);

// NaN and infinities are left out.
float largestMagnitude(std::span<const float> values);
float largestMagnitude(DataType type, const void* encoded, std::int64_t count);

} // namespace rafter
