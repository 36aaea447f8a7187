#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

// Loops that saturate one resource of one core.
namespace rafter::cpu::loops {

// Each returns the operations that it did, a multiply-add counting two.
double multiplyAddFloats(std::int64_t rounds);
double multiplyAddDoubles(std::int64_t rounds);

struct Int8Loop {
    std::string instructions;
    double (*run)(std::int64_t rounds) = nullptr;
};
// This and the next are empty on a processor for which no such loop is written.
std::optional<Int8Loop> int8Loop();
// Products of int8 by int4 can be summed in 16 bits, which is quicker where there is no VNNI.
std::optional<Int8Loop> int4Loop();

enum class Traffic {
    Read,
    Copy,
    Triad,          // two reads and a write
    StreamingCopy,  // these two write past the caches,
    StreamingTriad, // without reading the line first
};

// A size that every pattern divides into whole unrolled steps.
constexpr std::int64_t trafficGrainBytes = 3072;

// Touches each of the bytes once a round. `data` is aligned to a cache line.
void moveBytes(Traffic traffic, std::byte* data, std::int64_t bytes, std::int64_t rounds);

} // namespace rafter::cpu::loops
