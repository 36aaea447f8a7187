#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Code keeps seconds, bytes and operations. These give them a decimal prefix for display.
namespace rafter {

constexpr double microsecondsPerSecond = 1e6;

constexpr std::int64_t ceilDiv(std::int64_t value, std::int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

constexpr std::int64_t roundUp(std::int64_t value, std::int64_t multiple) {
    return ceilDiv(value, multiple) * multiple;
}

std::string formatSeconds(double seconds);                       // "138.9 µs"
std::string formatQuantity(double value, std::string_view unit); // "989 TFLOP/s"
std::string formatBytes(double bytes);                           // "25.8 MB"
std::string formatCount(double count);                           // "8,178,368,512"
std::string formatRatio(double ratio);                           // "1.42×"
std::string formatPercent(double fraction);                      // "12.5%"
std::string formatDecibels(double decibels);                     // "31.8 dB"

std::string countOf(std::size_t count, std::string_view noun); // "1 layer", "1,024 layers"

} // namespace rafter
