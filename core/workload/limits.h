#pragma once

#include <cstdint>
#include <string_view>

namespace rafter {

// What the operations' validation shares. Both functions throw WordError. Private to this folder.

// With this limit, sizes in bits stay far inside 64-bit integers, and are exact in doubles.
constexpr std::int64_t maxElements = std::int64_t{1} << 50;
constexpr std::int64_t maxGroups = 1 << 20;

void requireRange(const char* key, std::int64_t value, std::int64_t least,
                  std::int64_t most = maxElements);
void requireFits(const char* key, std::string_view tensor, double elements);

inline double productOf(std::int64_t a, std::int64_t b, std::int64_t c) {
    return static_cast<double>(a) * static_cast<double>(b) * static_cast<double>(c);
}

} // namespace rafter
