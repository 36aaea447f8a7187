#pragma once

#include "gpu/kernels/tensor_cores.h"
#include "tests/gpu/shim/shim.h"

#include <array>

// The instructions of gpu/kernels/tensor_cores.h, as NVIDIA's PTX manual lays out their operands.
namespace rafter::gpu {

template <std::uint32_t mask, std::uint32_t bits>
std::uint32_t maskedAndFlipped(std::uint32_t word) {
    return (word & mask) ^ bits;
}

template <DataType type>
void multiplyTiles(float (&sums)[4], const std::uint32_t (&left)[4],
                   const std::uint32_t (&right)[2]) {
    const auto termsOf = [](std::uint32_t first, std::uint32_t second, int lane) {
        const auto words = __shfl_sync(0xffffffffU, uint2{first, second}, lane);
        const auto low = Pairs<type>::of(words.x);
        const auto high = Pairs<type>::of(words.y);
        return std::array<float, 4>{low.x, low.y, high.x, high.y};
    };
    const int group = shim::lane() / 4;
    const int column = shim::lane() % 4 * 2;
    for (int part = 0; part < 4; ++part) {
        const std::array rows{termsOf(left[0], left[2], 4 * group + part),
                              termsOf(left[1], left[3], 4 * group + part)};
        const std::array columns{termsOf(right[0], right[1], 4 * column + part),
                                 termsOf(right[0], right[1], 4 * (column + 1) + part)};
        for (int at = 0; at < 16; ++at)
            sums[at / 4] += rows[at / 8][at % 4] * columns[at / 4 % 2][at % 4];
    }
}

} // namespace rafter::gpu
