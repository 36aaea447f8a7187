#include "gpu/rules/few_rows.h"

#include "core/base/units.h"
#include "gpu/rules/tensor_layout.h"

#include <algorithm>

namespace rafter::gpu {

std::vector<RowTile> rowTilesOf(const TensorLayout& input, int tileRows) {
    std::vector<RowTile> tiles;
    std::int32_t matrix = 0;
    for (const RowSpan& span : input.spans) {
        for (std::int64_t first = 0; first < span.storedRows; first += tileRows) {
            const std::int64_t rows = std::min<std::int64_t>(tileRows, span.storedRows - first);
            tiles.push_back({static_cast<std::int32_t>(span.storedFirst + first),
                             static_cast<std::int32_t>(rows), matrix});
        }
        matrix += span.storedRows > 0 ? 1 : 0;
    }
    return tiles;
}

FewRowsTiling tilingOf(const TensorLayout& input, int tileRows) {
    return {tileRows, static_cast<std::int32_t>(rowTilesOf(input, tileRows).size()),
            static_cast<std::int32_t>(input.storedRows())};
}

std::vector<FewRowsShape> fewRowsShapes(const TensorLayout& input, std::int64_t channels,
                                        std::int64_t rowBytes, int multiprocessors) {
    constexpr std::int64_t warpBytes = 32 * 16; // that a warp reads of a channel at a time
    constexpr std::int64_t busyWarps = 24;      // on a multiprocessor, to hide memory's latency
    const std::int64_t shortTiles = tilingOf(input, 1).tileCount;
    const std::int64_t tallTiles = tilingOf(input, tallTileRows).tileCount;
    // A tall tile takes about as long as two short ones, however few of its rows are real.
    std::vector<int> heights{shortTiles > 2 * tallTiles ? tallTileRows : 1};
    if (shortTiles > tallTiles && shortTiles < 3 * tallTiles)
        heights.push_back(tallTileRows + 1 - heights.front());

    std::vector<FewRowsShape> shapes;
    for (const int tileRows : heights) {
        const std::int64_t blocks =
            (tileRows == 1 ? shortTiles : tallTiles) * ceilDiv(channels, tileChannels);
        const auto first = std::ssize(shapes);
        for (int warps = 1;
             warps == 1 || (warps <= mostFewRowsWarps && warps * warpBytes <= rowBytes);
             warps *= 2) {
            const bool halfLeftItIdle = blocks * warps / 2 < busyWarps * multiprocessors;
            shapes.insert(halfLeftItIdle ? shapes.begin() + first : shapes.end(),
                          {tileRows, warps});
        }
    }
    return shapes;
}

std::vector<FewRowsShape> tensorRowsShapes(const TensorLayout& input, std::int64_t rowBytes) {
    constexpr std::int64_t warpBytes = 8 * 16; // that a warp reads of a channel at a time
    const std::int64_t rows = std::ranges::max(input.spans, {}, &RowSpan::storedRows).storedRows;
    std::vector<FewRowsShape> shapes;
    // A tall tile unpacks each weight for more rows; a short one makes more blocks.
    for (const int tileRows : {32, 16, 8}) {
        if ((tileRows > 8 && 2 * rows <= tileRows) || rows > 8 * tileRows)
            continue;
        for (const int warps : {8, 16, 4}) {
            if (warps <= mostTensorWarps(tileRows) && (warps == 4 || warps * warpBytes <= rowBytes))
                shapes.push_back({tileRows, warps});
        }
    }
    return shapes;
}

} // namespace rafter::gpu
