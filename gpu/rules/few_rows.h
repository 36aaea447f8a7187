#pragma once

#include <cstdint>
#include <vector>

// How our two kernels for packed weights divide their work. A block of threads sums a tile of rows
// by output channels.
namespace rafter::gpu {

struct TensorLayout;

// Limits of the kernel without tensor cores.
constexpr std::int64_t mostFewRows = 16; // of one matrix; beyond that, tensor cores must win
constexpr int tileChannels = 4;
constexpr int tallTileRows = 4;
constexpr int mostFewRowsWarps = 4;

// Limits of the kernel with tensor cores, whose tiles have 8, 16 or 32 rows.
constexpr int firstTensorRowsCapability = 80;
constexpr std::int64_t mostTensorRows = 128; // of one matrix; beyond that, the libraries win

constexpr int mostTensorWarps(int tileRows) {
    return tileRows < 32 ? 16 : 8;
}

constexpr int tileChannelsOf(int tileRows) {
    return tileRows <= tallTileRows ? tileChannels : 2 * tileRows;
}

struct RowTile {
    std::int32_t firstRow = 0;
    std::int32_t rows = 0;
    std::int32_t matrix = 0;
};

struct FewRowsTiling {
    int tileRows = 1;
    std::int32_t tileCount = 0;
    std::int32_t rows = 0; // of the whole input
};

FewRowsTiling tilingOf(const TensorLayout& input, int tileRows);
std::vector<RowTile> rowTilesOf(const TensorLayout& input, int tileRows);

// One way to launch either kernel.
struct FewRowsShape {
    int tileRows = 1;
    int warps = 1;
};
// The launch shapes that are worth timing, the most likely winner first. `rowBytes` are those of
// one channel.
std::vector<FewRowsShape> fewRowsShapes(const TensorLayout& input, std::int64_t channels,
                                        std::int64_t rowBytes, int multiprocessors);
std::vector<FewRowsShape> tensorRowsShapes(const TensorLayout& input, std::int64_t rowBytes);

} // namespace rafter::gpu
