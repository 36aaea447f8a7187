#include "tests/gpu/shim/shim.h"

#include "gpu/kernels/cast.cu"

#include "core/base/files.h"
#include "core/quant/buffers.h"
#include "core/quant/quantize.h"
#include "core/quant/seeded_data.h"
#include "tests/quant/stored_forms.h"
#include "tests/support/support.h"

#include <nlohmann/json.hpp>

#include <limits>
#include <random>

namespace rafter::gpu {
namespace {

struct CastOutput {
    std::vector<std::byte> codes;
    std::vector<std::byte> scales;
    CastState state;
};

// Buffers have their exact sizes and start as they do on the device.
CastOutput castOnShim(const MatrixView& matrix, const OperandFormat& format,
                      DataType type = DataType::Fp32, bool transposes = false) {
    std::vector<float> values(matrix.values.begin(), matrix.values.end());
    for (std::int64_t index = 0; transposes && index < std::ssize(values); ++index)
        values[index] = matrix.values[index % matrix.rows * matrix.columns + index / matrix.rows];
    const std::vector<std::byte> source = encodeValues(type, values);
    CastOutput output{
        std::vector(matrix.rows * rowBytes(format.element, matrix.columns), std::byte{0xff}),
        std::vector<std::byte>(storedScaleBytes(format.scaling, matrix.rows, matrix.columns))};
    CastJob job{.format = format,
                .sourceType = type,
                .transposes = transposes,
                .rows = matrix.rows,
                .columns = matrix.columns,
                .codeColumns = matrix.columns,
                .source = source.data(),
                .codes = output.codes.data(),
                .scales = output.scales.data(),
                .state = &output.state};
    std::vector<unsigned> scratch(blockAmaxCount(job), ~0U);
    job.blockAmaxBits = scratch.data();
    if (needsAmaxPass(format.scaling))
        launchAmax({}, job);
    launchCast({}, job);
    return output;
}

float scaleIn(const CastOutput& output, const QuantizedMatrix& like, std::int64_t index) {
    const ScaleGrid grid = like.grid();
    const Scaling& scaling = like.format.scaling;
    return static_cast<float>(
        decodeElement(scaling.type, output.scales.data(),
                      scaleIndex(scaleLayoutOf(scaling), index / grid.columns * grid.blockRows,
                                 index % grid.columns, grid.columns,
                                 {0, 0, static_cast<std::int32_t>(like.rows)})));
}

void expectAsReference(const MatrixView& matrix, const OperandFormat& format,
                       DataType type = DataType::Fp32, bool transposes = false) {
    SCOPED_TRACE(::testing::Message()
                 << nameOf(format.element) << " in blocks of " << format.scaling.blockRows << "×"
                 << format.scaling.blockColumns << ", " << matrix.rows << "×" << matrix.columns);
    const QuantizedMatrix expected = quantizeMatrix(matrix, format);
    const CastOutput found = castOnShim(matrix, format, type, transposes);
    EXPECT_TRUE(found.codes == expected.codes);
    for (std::int64_t index = 0; index < std::ssize(expected.scales); ++index)
        ASSERT_EQ(scaleIn(found, expected, index), expected.scales[index]) << index;
    if (scaleLayoutOf(format.scaling) == ScaleLayout::Tiled) {
        EXPECT_TRUE(found.scales == tiledScaleCodes(expected));
    }
    if (format.scaling.withTensorScale) {
        EXPECT_EQ(found.state.tensorScale, expected.tensorScale);
    }
}

std::vector<OperandFormat> everyCastFormat() {
    std::vector<OperandFormat> formats{recipeNamed("fp8-block").weight};
    for (const Recipe& recipe : allRecipes()) {
        if (recipe.quantizesActivations())
            formats.push_back(recipe.activation);
    }
    return formats;
}

std::vector<float> outlierValues(std::int64_t count, DataType type) {
    std::vector<float> values(count);
    SeededData(Distribution::Outliers, count, 0).fill(values);
    roundValues(type, values);
    return values;
}

std::optional<Recipe> recipeOfReference(const nlohmann::json& entry) {
    const bool e4m3 = entry["element"] == "e4m3fn";
    if (entry["recipe"] == "nvfp4")
        return entry["global_scale"].is_null() ? std::nullopt : findRecipe("nvfp4");
    if (entry["recipe"] == "mx")
        return entry["scale_mode"] != "rceil" || entry["element"] == "e5m2"
                   ? std::nullopt
                   : findRecipe(e4m3 ? "mxfp8" : "mxfp4");
    if (!e4m3 || entry["input_dtype"] != "float32")
        return std::nullopt;
    return findRecipe(entry["recipe"] == "per_row" ? "fp8-rowwise" : "fp8-tensorwise");
}

TEST(CastKernels, MatchTorchaoBitForBit) {
    const auto file = nlohmann::json::parse(readFile(test::dataPath("reference/casts.json")));
    const std::vector<float> values = file["matrix"]["data"];
    int checked = 0;
    for (const nlohmann::json& entry : file["quantized"]) {
        const std::optional<Recipe> recipe = recipeOfReference(entry);
        if (!recipe)
            continue;
        SCOPED_TRACE(recipe->name);
        const CastOutput found = castOnShim({values, 4, 64}, recipe->activation, DataType::Bf16);
        EXPECT_EQ(
            found.codes,
            entry[entry.contains("packed") ? "packed" : "codes"].get<std::vector<std::byte>>());
        if (entry.contains("scales")) {
            EXPECT_EQ(found.scales,
                      encodeValues(DataType::Fp32, entry["scales"].get<std::vector<float>>()));
        }
        const auto scaleCodes = entry.value("scale_codes", std::vector<std::byte>{});
        const std::int64_t perRow = std::ssize(scaleCodes) / 4;
        for (std::int64_t index = 0; index < std::ssize(scaleCodes); ++index)
            EXPECT_EQ(found.scales[tiledScaleOffset(index / perRow, index % perRow, perRow)],
                      scaleCodes[index]);
        if (entry.contains("global_scale")) {
            EXPECT_EQ(found.state.tensorScale, entry["global_scale"].get<float>());
        }
        ++checked;
    }
    EXPECT_EQ(checked, 5);
}

TEST(CastKernels, MatchTheReferenceOnRaggedShapes) {
    for (const OperandFormat& format : everyCastFormat()) {
        expectAsReference({outlierValues(131 * 37, DataType::Fp16), 131, 37}, format,
                          DataType::Fp16);
        expectAsReference({outlierValues(3 * 656, DataType::Fp32), 3, 656}, format);
    }
}

TEST(CastKernels, TransposeAsTheyCast) {
    for (const OperandFormat& format : everyCastFormat())
        expectAsReference({outlierValues(35 * 150, DataType::Bf16), 35, 150}, format,
                          DataType::Bf16, true);
}

TEST(CastKernels, RowsOfSeveralWarpsAndOfMoreThanABlockHolds) {
    for (const std::int64_t columns : {2048, 4112, 20000}) {
        expectAsReference({outlierValues(3 * columns, DataType::Bf16), 3, columns},
                          recipeNamed("int8").activation, DataType::Bf16);
    }
}

TEST(CastKernels, ZerosStayZerosAndFiniteValuesFinite) {
    constexpr std::int64_t columns = 128;
    std::vector<float> values = outlierValues(4 * columns, DataType::Fp32);
    for (std::int64_t column = 0; column < columns; ++column) {
        values[column] = 0;
        values[columns + column] *= 0x1p-135F;
    }
    values[2 * columns] = largestFloat;
    values[2 * columns + 1] = -0.0F;
    for (const OperandFormat& format : everyCastFormat()) {
        expectAsReference({values, 4, columns}, format);
        expectAsReference({std::span(values).first(columns), 1, columns}, format);
        const CastOutput found = castOnShim({values, 4, columns}, format);
        for (std::int64_t index = 0; index < std::ssize(values); ++index) {
            const double element = decodeElement(format.element, found.codes.data(), index);
            ASSERT_TRUE(index < columns ? element == 0 : std::isfinite(element)) << index;
        }
    }
}

TEST(CastKernels, InfinitiesSaturateAndSetNoScale) {
    std::vector<float> values = outlierValues(64, DataType::Fp32);
    values[3] = -std::numeric_limits<float>::infinity();
    for (const OperandFormat& format : everyCastFormat())
        expectAsReference({values, 2, 32}, format);
}

TEST(CastKernels, AnNvfp4ScaleBeyondAStaticRangeSaturatesTo448) {
    const std::vector<float> values(16, 1e30F);
    std::vector<std::byte> codes(8);
    std::vector<std::byte> scales(512);
    CastState state{.amax = 1};
    launchCast({}, {.format = recipeNamed("nvfp4").activation,
                    .sourceType = DataType::Fp32,
                    .isStatic = true,
                    .rows = 1,
                    .columns = 16,
                    .codeColumns = 16,
                    .source = values.data(),
                    .codes = codes.data(),
                    .scales = scales.data(),
                    .state = &state});
    EXPECT_EQ(scales.front(), std::byte{0x7e});
    EXPECT_EQ(codes.front(), std::byte{0x77});
}

TEST(CastKernels, ShortCutsRoundAsTheLongWayDoes) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 20000; ++trial) {
        // Quotients close to a tie between two codes are those that a plain reciprocal gets wrong.
        const float scale = floatFromBits(0x22000000 + random() % 0x50000000);
        const Piece piece = pieceOf([&](int) {
            const float tie = (static_cast<float>(random() % 255) - 127.5F) * scale;
            return floatFromBits(floatBits(tie) + random() % 3 - 1);
        });
        const Piece divided = dividedBy(piece, scale);
        for (int index = 0; index < pieceSize; ++index) {
            if (divided.values[index] != piece.values[index] / scale)
                FAIL() << piece.values[index] << " / " << scale;
        }
    }
    for (int sixteenths = -128; sixteenths <= 128; ++sixteenths) {
        const float value = static_cast<float>(sixteenths) / 16;
        for (const float near : {std::nextafter(value, -9.0F), value, std::nextafter(value, 9.0F)})
            ASSERT_EQ(encodeE2m1Quickly(near), encodeE2m1(near)) << near;
    }
}

} // namespace
} // namespace rafter::gpu
