#pragma once

#include "core/workload/recipe.h"

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

// The reference quantizer, against which the workers' kernels are verified.
namespace rafter {

// Row-major, with the reduced dimension along the rows.
struct MatrixView {
    std::span<const float> values;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
};

// How a matrix divides into the blocks that share a scale. Edge blocks may be partial.
struct ScaleGrid {
    std::int64_t blockRows = 1;
    std::int64_t blockColumns = 1;
    std::int64_t rows = 0; // of scales
    std::int64_t columns = 0;

    std::int64_t indexOf(std::int64_t row, std::int64_t column) const {
        return row / blockRows * columns + column / blockColumns;
    }
};
ScaleGrid scaleGrid(const Scaling& scaling, std::int64_t rows, std::int64_t columns);

struct QuantizedMatrix {
    OperandFormat format;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::vector<std::byte> codes; // each row takes rowBytes(format.element, columns)
    // Row-major over the grid, and exact in format.scaling.type: encodeValues() gives their codes.
    // An unscaled format has the one scale 1.
    std::vector<float> scales;
    float tensorScale = 1;

    ScaleGrid grid() const { return scaleGrid(format.scaling, rows, columns); }
};

// The largest finite magnitudes from which scales follow.
struct Amaxes {
    std::vector<float> blocks; // row-major over the grid
    float tensor = 0;
};
Amaxes amaxesOf(const MatrixView& matrix, const Scaling& scaling);

// A static amax, known beforehand, sets the scale of the tensor or of every row, or nvfp4's tensor
// scale; values beyond it saturate. Block scales always follow the data.
QuantizedMatrix quantizeMatrix(const MatrixView& matrix, const OperandFormat& format,
                               std::optional<float> staticAmax = std::nullopt);

// For a part of a larger matrix, or scales known row by row.
QuantizedMatrix quantizeWithAmaxes(const MatrixView& matrix, const OperandFormat& format,
                                   const Amaxes& amaxes);

std::vector<float> dequantizeMatrix(const QuantizedMatrix& matrix);
void dequantizeRow(const QuantizedMatrix& matrix, std::int64_t row, std::span<float> values);

} // namespace rafter
