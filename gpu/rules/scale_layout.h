#pragma once

#include "core/quant/scales.h"
#include "core/workload/recipe.h"

// Where cuBLASLt looks for each scale. Our kernels write them there directly.
namespace rafter::gpu {

enum class ScaleLayout {
    None,
    Single,     // one float
    PerRow,     // one float for each row
    BlockMajor, // a float per 1×128, the rows of one block next to each other
    Squares,    // a float per 128×128, each row of them padded to a multiple of four
    Tiled,      // a byte per block, as tiledScaleOffset() has it
};

RAFTER_HOST_DEVICE constexpr ScaleLayout scaleLayoutOf(const Scaling& scaling) {
    if (scaling.granularity == Granularity::None)
        return ScaleLayout::None;
    if (scaling.granularity == Granularity::Tensor)
        return ScaleLayout::Single;
    if (scaling.granularity == Granularity::Row)
        return ScaleLayout::PerRow;
    if (scaling.type != DataType::Fp32)
        return ScaleLayout::Tiled;
    return scaling.blockRows == 1 ? ScaleLayout::BlockMajor : ScaleLayout::Squares;
}

// The matrix that a row belongs to, where a batch or groups stack several.
struct RowPlace {
    std::int32_t matrix = 0;
    std::int32_t firstRow = 0;
    std::int32_t rows = 0;
};

// The index, counted in scales, of the scale for the given block of a row.
RAFTER_HOST_DEVICE constexpr std::int64_t scaleIndex(ScaleLayout layout, std::int64_t row,
                                                     std::int64_t block, std::int64_t blocksPerRow,
                                                     const RowPlace& place) {
    switch (layout) {
    case ScaleLayout::PerRow:
        return row;
    case ScaleLayout::BlockMajor:
        return place.firstRow * blocksPerRow + block * place.rows + (row - place.firstRow);
    case ScaleLayout::Squares:
        return row / 128 * ((blocksPerRow + 3) / 4 * 4) + block;
    case ScaleLayout::Tiled:
        return tiledScaleOffset(row, block, blocksPerRow);
    default:
        return 0;
    }
}

RAFTER_HOST_DEVICE constexpr std::int64_t blocksPerRowOf(const Scaling& scaling,
                                                         std::int64_t columns) {
    return scaling.granularity == Granularity::Block
               ? (columns + scaling.blockColumns - 1) / scaling.blockColumns
               : 1;
}

// The bytes of the scales, including the layout's padding.
constexpr std::int64_t storedScaleBytes(const Scaling& scaling, std::int64_t rows,
                                        std::int64_t columns) {
    const std::int64_t blocks = blocksPerRowOf(scaling, columns);
    switch (scaleLayoutOf(scaling)) {
    case ScaleLayout::None:
        return 0;
    case ScaleLayout::Single:
        return 4;
    case ScaleLayout::Squares:
        return 4 * ((rows + 127) / 128) * ((blocks + 3) / 4 * 4);
    case ScaleLayout::Tiled:
        return tiledScaleBytes(rows, blocks);
    default:
        return 4 * rows * blocks;
    }
}

// With 128-wide blocks the manual wants rows in multiples of 4, but users have found 8 necessary.
constexpr std::int64_t blockScaleRowMultiple = 8;

// A stacked matrix must start at a multiple of this row, for its scales to be a whole, 16-byte
// aligned piece of the layout.
constexpr std::int64_t rowAlignmentOf(ScaleLayout layout) {
    if (layout == ScaleLayout::Squares || layout == ScaleLayout::Tiled)
        return 128;
    return layout == ScaleLayout::PerRow || layout == ScaleLayout::BlockMajor ? 4 : 1;
}

} // namespace rafter::gpu
