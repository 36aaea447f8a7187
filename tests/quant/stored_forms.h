#pragma once

#include "core/quant/buffers.h"
#include "core/quant/quantize.h"
#include "core/quant/scales.h"

namespace rafter {

// Replaces each value by what the type would store.
inline void roundValues(DataType type, std::span<float> values) {
    decodeValues(type, encodeValues(type, values).data(), values);
}

// The codes of one-byte block scales, in the layout of tiledScaleOffset().
inline std::vector<std::byte> tiledScaleCodes(const QuantizedMatrix& matrix) {
    const ScaleGrid grid = matrix.grid();
    std::vector<std::byte> tiled(tiledScaleBytes(grid.rows, grid.columns));
    for (std::int64_t row = 0; row < grid.rows; ++row) {
        for (std::int64_t column = 0; column < grid.columns; ++column) {
            const float scale = matrix.scales[row * grid.columns + column];
            tiled[tiledScaleOffset(row, column, grid.columns)] =
                static_cast<std::byte>(encodeAs(matrix.format.scaling.type, scale));
        }
    }
    return tiled;
}

} // namespace rafter
