#include "core/base/units.h"
#include "core/quant/buffers.h"
#include "core/quant/seeded_data.h"
#include "core/worker/verify.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace rafter {
namespace {

constexpr std::uint64_t bandStream = 101;
constexpr std::int64_t elementBudget = 1 << 15;

std::vector<float> inputValues(const QuantizerInput& input, std::int64_t first,
                               std::int64_t count) {
    std::vector<float> values(count);
    decodeValues(input.type,
                 static_cast<const std::byte*>(input.data) + rowBytes(input.type, first), values);
    return values;
}

std::set<std::int64_t> bandsToCheck(std::int64_t bands, std::int64_t bandElements) {
    const std::int64_t samples = std::max<std::int64_t>(elementBudget / bandElements, 4);
    const SeededData random(Distribution::Uniform, 0, bandStream);
    std::set<std::int64_t> chosen{0, bands - 1};
    for (std::int64_t sample = 0; sample < std::min(samples, bands); ++sample) {
        chosen.insert(bands <= samples ? sample
                                       : static_cast<std::int64_t>(random.bitsAt(sample) % bands));
    }
    return chosen;
}

QuantizedMatrix referenceBand(const QuantizerInput& input, const MatrixView& band,
                              const OperandFormat& format, float tensorAmax) {
    const Granularity granularity = format.scaling.granularity;
    const bool followsTensor =
        granularity == Granularity::Tensor || (granularity == Granularity::Row && input.staticAmax);
    Amaxes amaxes = amaxesOf(band, format.scaling);
    amaxes.tensor = tensorAmax * input.headroom;
    for (float& amax : amaxes.blocks)
        amax = followsTensor ? amaxes.tensor : amax * input.headroom;
    return quantizeWithAmaxes(band, format, amaxes);
}

std::optional<std::string> compareBand(const QuantizedMatrix& expected, std::int64_t firstRow,
                                       const QuantizedValues& found) {
    if (found.tensorScale != expected.tensorScale) {
        return fmt::format("the tensor scale is {}; the reference gives {}", found.tensorScale,
                           expected.tensorScale);
    }
    const ScaleGrid grid = scaleGrid(found.format.scaling, found.shape.rows, found.shape.columns);
    const std::int64_t scaleRow = firstRow / grid.blockRows;
    for (std::int64_t column = 0; column < grid.columns; ++column) {
        if (const double scale = found.scales(scaleRow, column); scale != expected.scales[column]) {
            return fmt::format("scale [{}, {}] is {:.9g}; the reference gives {:.9g}", scaleRow,
                               column, scale, expected.scales[column]);
        }
    }
    const Values elements =
        valuesOf(expected.codes.data(), expected.format.element, expected.columns);
    for (std::int64_t row = 0; row < expected.rows; ++row) {
        for (std::int64_t column = 0; column < expected.columns; ++column) {
            const double element = found.elements(firstRow + row, column);
            if (element != elements(row, column)) {
                return fmt::format("quantized element [{}, {}] is {}; the reference gives {}",
                                   firstRow + row, column, element, elements(row, column));
            }
        }
    }
    return std::nullopt;
}

} // namespace

std::optional<std::string> verifyQuantized(const QuantizerInput& input,
                                           const QuantizedValues& output) {
    const Scaling& scaling = output.format.scaling;
    const auto [rows, columns] = output.shape;
    float tensorAmax = input.staticAmax.value_or(0);
    if (!input.staticAmax && needsAmaxPass(scaling))
        tensorAmax = largestMagnitude(input.type, input.data, rows * columns);

    // A band is the rows that share their scales.
    const std::int64_t bandRows = scaling.granularity == Granularity::Block ? scaling.blockRows : 1;
    for (const std::int64_t band : bandsToCheck(ceilDiv(rows, bandRows), bandRows * columns)) {
        const std::int64_t firstRow = band * bandRows;
        const std::int64_t count = std::min(bandRows, rows - firstRow);
        const std::vector<float> values = inputValues(input, firstRow * columns, count * columns);
        const QuantizedMatrix expected =
            referenceBand(input, {values, count, columns}, output.format, tensorAmax);
        if (auto mismatch = compareBand(expected, firstRow, output))
            return mismatch;
    }
    return std::nullopt;
}

} // namespace rafter
