#include "core/quant/quantize.h"

#include "core/base/units.h"
#include "core/quant/buffers.h"
#include "core/quant/scales.h"

#include <algorithm>

namespace rafter {
namespace {

float scaleFor(float amax, const OperandFormat& format, float tensorScale) {
    const DataType type = format.scaling.type;
    if (format.scaling.granularity == Granularity::None)
        return 1;
    if (type == DataType::E8m0)
        return decodeE8m0(mxScaleCode(amax, format.element));
    if (type == DataType::E4m3)
        return decodeE4m3(nvfp4ScaleCode(amax, tensorScale));
    const float smallest = type == DataType::Fp16 ? decodeFp16(1) : smallestNormalFloat;
    return roundTo(type,
                   clampFloat(floatScale(amax, format.element), smallest, largestValue(type)));
}

// The part of a row under the scale in one column of the grid.
template <typename Value>
std::span<Value> blockOfRow(std::span<Value> row, const ScaleGrid& grid, std::int64_t column) {
    const std::int64_t first = column * grid.blockColumns;
    return row.subspan(first, std::min(grid.blockColumns, std::ssize(row) - first));
}

void applyScale(std::span<float> block, float scale, const QuantizedMatrix& matrix) {
    const float largest = largestValue(matrix.format.element);
    if (matrix.format.scaling.type == DataType::E4m3) {
        const float multiplier = nvfp4Multiplier(encodeE4m3(scale), matrix.tensorScale);
        for (float& value : block)
            value = clampFloat(value * multiplier, -largest, largest);
    } else {
        for (float& value : block)
            value = clampFloat(value / scale, -largest, largest);
    }
}

} // namespace

ScaleGrid scaleGrid(const Scaling& scaling, std::int64_t rows, std::int64_t columns) {
    ScaleGrid grid{std::max<std::int64_t>(rows, 1), std::max<std::int64_t>(columns, 1)};
    if (scaling.granularity == Granularity::Row)
        grid.blockRows = 1;
    if (scaling.granularity == Granularity::Block)
        grid = {scaling.blockRows, scaling.blockColumns};
    grid.rows = ceilDiv(rows, grid.blockRows);
    grid.columns = ceilDiv(columns, grid.blockColumns);
    return grid;
}

Amaxes amaxesOf(const MatrixView& matrix, const Scaling& scaling) {
    const ScaleGrid grid = scaleGrid(scaling, matrix.rows, matrix.columns);
    Amaxes amaxes{std::vector<float>(grid.rows * grid.columns)};
    for (std::int64_t row = 0; row < matrix.rows; ++row) {
        const auto values = matrix.values.subspan(row * matrix.columns, matrix.columns);
        float* blocks = amaxes.blocks.data() + grid.indexOf(row, 0);
        for (std::int64_t column = 0; column < grid.columns; ++column) {
            const float amax = largestMagnitude(blockOfRow(values, grid, column));
            blocks[column] = std::max(blocks[column], amax);
        }
    }
    amaxes.tensor = largestMagnitude(amaxes.blocks);
    return amaxes;
}

QuantizedMatrix quantizeMatrix(const MatrixView& matrix, const OperandFormat& format,
                               std::optional<float> staticAmax) {
    Amaxes amaxes = amaxesOf(matrix, format.scaling);
    if (staticAmax) {
        amaxes.tensor = *staticAmax;
        if (format.scaling.granularity != Granularity::Block)
            std::fill(amaxes.blocks.begin(), amaxes.blocks.end(), *staticAmax);
    }
    return quantizeWithAmaxes(matrix, format, amaxes);
}

QuantizedMatrix quantizeWithAmaxes(const MatrixView& matrix, const OperandFormat& format,
                                   const Amaxes& amaxes) {
    QuantizedMatrix result{format, matrix.rows, matrix.columns};
    if (format.scaling.withTensorScale)
        result.tensorScale = nvfp4TensorScale(amaxes.tensor);
    result.scales.reserve(amaxes.blocks.size());
    for (const float amax : amaxes.blocks)
        result.scales.push_back(scaleFor(amax, format, result.tensorScale));

    const ScaleGrid grid = result.grid();
    const std::int64_t stride = rowBytes(format.element, matrix.columns);
    result.codes.resize(matrix.rows * stride);
    std::vector<float> scaled(matrix.columns);
    for (std::int64_t row = 0; row < matrix.rows; ++row) {
        std::copy_n(matrix.values.data() + row * matrix.columns, matrix.columns, scaled.data());
        const float* scales = result.scales.data() + grid.indexOf(row, 0);
        if (format.scaling.granularity != Granularity::None) {
            for (std::int64_t column = 0; column < grid.columns; ++column)
                applyScale(blockOfRow(std::span(scaled), grid, column), scales[column], result);
        }
        encodeValues(format.element, scaled, result.codes.data() + row * stride);
    }
    return result;
}

void dequantizeRow(const QuantizedMatrix& matrix, std::int64_t row, std::span<float> values) {
    const DataType element = matrix.format.element;
    decodeValues(element, matrix.codes.data() + row * rowBytes(element, matrix.columns), values);
    if (matrix.format.scaling.granularity == Granularity::None)
        return;
    const ScaleGrid grid = matrix.grid();
    const float* scales = matrix.scales.data() + grid.indexOf(row, 0);
    for (std::int64_t column = 0; column < grid.columns; ++column) {
        const float scale = scales[column] * matrix.tensorScale;
        // A value near the largest float may have been rounded up beyond it.
        for (float& value : blockOfRow(values, grid, column))
            value = clampFloat(value * scale, -largestFloat, largestFloat);
    }
}

std::vector<float> dequantizeMatrix(const QuantizedMatrix& matrix) {
    std::vector<float> values(matrix.rows * matrix.columns);
    for (std::int64_t row = 0; row < matrix.rows; ++row)
        dequantizeRow(matrix, row, std::span(values).subspan(row * matrix.columns, matrix.columns));
    return values;
}

} // namespace rafter
