#include "core/quant/buffers.h"
#include "core/quant/scales.h"
#include "core/quant/seeded_data.h"
#include "core/quant/sqnr.h"
#include "tests/quant/integer_conv.h"
#include "tests/quant/reference_json.h"
#include "tests/quant/stored_forms.h"

namespace rafter {
namespace {

// Nothing for the scale rules that no recipe uses.
std::optional<OperandFormat> formatOf(const nlohmann::json& entry) {
    const std::string recipe = entry.at("recipe");
    OperandFormat format{entry["element"] == "e4m3fn" ? DataType::E4m3
                         : entry["element"] == "e5m2" ? DataType::E5m2
                                                      : DataType::E2m1};
    if (recipe == "mx" && entry["scale_mode"] != "rceil")
        return std::nullopt;
    if (recipe == "mx")
        format.scaling = {Granularity::Block, DataType::E8m0, 1, 32};
    else if (recipe == "nvfp4")
        format.scaling = {Granularity::Block, DataType::E4m3, 1, 16,
                          !entry["global_scale"].is_null()};
    else
        format.scaling = {recipe == "per_row" ? Granularity::Row : Granularity::Tensor,
                          entry["input_dtype"] == "float32" ? DataType::Fp32 : DataType::Bf16};
    return format;
}

std::vector<OperandFormat> quantizedFormats() {
    std::vector<OperandFormat> formats;
    for (const Recipe& recipe : allRecipes()) {
        if (recipe.isQuantized())
            formats.push_back(recipe.weight);
        if (recipe.quantizesActivations())
            formats.push_back(recipe.activation);
    }
    return formats;
}

TEST(Quantize, MatchesTorchaoBitForBit) {
    const nlohmann::json file = test::referenceJson("casts.json");
    const std::vector<float> values = test::floatsOf(file.at("matrix").at("data"));
    int compared = 0;
    for (const nlohmann::json& entry : file.at("quantized")) {
        const auto format = formatOf(entry);
        if (!format)
            continue;
        SCOPED_TRACE(entry["recipe"].dump() + entry["element"].dump());
        const QuantizedMatrix actual = quantizeMatrix({values, 4, 64}, *format);
        using Bytes = std::vector<std::byte>;
        EXPECT_EQ(actual.codes, entry.value("packed", entry["codes"]).get<Bytes>());
        if (entry.contains("scales"))
            EXPECT_EQ(actual.scales, test::floatsOf(entry["scales"]));
        else
            EXPECT_EQ(encodeValues(format->scaling.type, actual.scales),
                      entry["scale_codes"].get<Bytes>());
        EXPECT_THAT(dequantizeMatrix(actual),
                    testing::Pointwise(testing::FloatEq(), test::floatsOf(entry["dequantized"])));
        EXPECT_NEAR(tensorSqnrDb({values, 4, 64}, *format).value(), entry["sqnr_db"], 0.001);
        ++compared;
    }
    EXPECT_EQ(compared, 11);
}

TEST(Quantize, TilesScalesAsTorchaoDoes) {
    const nlohmann::json swizzle = test::referenceJson("casts.json").at("scale_swizzle");
    std::vector<float> values(130 * 6 * 32);
    SeededData(Distribution::Outliers, 0, 0).fill(values);
    const QuantizedMatrix matrix =
        quantizeMatrix({values, 130, 6 * 32}, recipeNamed("mxfp8").weight);
    const std::vector<std::byte> codes = encodeValues(DataType::E8m0, matrix.scales);
    std::vector<std::byte> expected(swizzle.at("padded_length").get<int>());
    for (std::size_t index = 0; index < codes.size(); ++index)
        expected.at(swizzle["offset"].at(index)) = codes[index];
    EXPECT_EQ(tiledScaleCodes(matrix), expected);
}

TEST(Quantize, ZeroRowsBlocksAndTensorsComeBackAsZero) {
    for (const OperandFormat& format : quantizedFormats()) {
        std::vector<float> values(3 * 256);
        const auto roundTrip = [&] {
            return dequantizeMatrix(quantizeMatrix({values, 3, 256}, format));
        };
        EXPECT_EQ(roundTrip(), values);
        values[0] = 3;
        const std::vector<float> restored = roundTrip();
        EXPECT_NEAR(restored[0], 3, 0.02);
        EXPECT_EQ(std::count(restored.begin(), restored.end(), 0.0F), 3 * 256 - 1);
    }
}

TEST(Quantize, FiniteInputStaysFinite) {
    const float magnitudes[] = {0, 1e-45F, 1e-39F, 1e-36F, 1e-8F, 1, 1e9F, largestFloat};
    for (const OperandFormat& format : quantizedFormats()) {
        for (const float first : magnitudes) {
            for (const float rest : magnitudes) {
                std::vector<float> values(2 * 131, -rest);
                values[0] = first;
                for (const auto amax : {std::optional<float>(), std::optional(first)}) {
                    const auto restored =
                        dequantizeMatrix(quantizeMatrix({values, 2, 131}, format, amax));
                    ASSERT_TRUE(std::all_of(restored.begin(), restored.end(), isFinite))
                        << nameOf(format.element) << " " << first << " " << rest;
                }
            }
        }
    }
}

TEST(Quantize, ValuesBeyondAStaticScaleSaturate) {
    const std::vector<float> values(16, -1e6);
    const QuantizedMatrix nvfp4 =
        quantizeMatrix({values, 1, 16}, recipeNamed("nvfp4").weight, 1.0F);
    EXPECT_THAT(encodeValues(DataType::E4m3, nvfp4.scales), testing::ElementsAre(std::byte{0x7e}));
    EXPECT_THAT(
        dequantizeMatrix(quantizeMatrix({values, 2, 8}, recipeNamed("int8").weight, 127.0F)),
        testing::Each(-127));
}

TEST(Quantize, SquareBlocksShareAScaleAndEdgeBlocksArePartial) {
    std::vector<float> values(130 * 129, 448);
    values[127 * 129 + 127] = 2 * 448;
    values[129 * 129] = 4 * 448;
    EXPECT_THAT(quantizeMatrix({values, 130, 129}, recipeNamed("fp8-block").weight).scales,
                testing::ElementsAre(2, 1, 4, 1));
}

ConvShape convOf(const nlohmann::json& entry) {
    const nlohmann::json& x = entry.at("x_shape");
    ConvShape conv{x[0], x[1], entry.at("w_shape")[0], entry.value("groups", 1)};
    for (std::size_t axis = 0; axis + 2 < x.size(); ++axis)
        conv.axes.push_back({x[axis + 2], entry["w_shape"][axis + 2], entry["stride"][axis],
                             entry["padding"][axis], entry["padding"][axis],
                             entry["dilation"][axis]});
    if (conv.axes.empty())
        conv.axes.emplace_back();
    return conv;
}

TEST(IntegerConv, MatchesPyTorch) {
    const nlohmann::json cases = test::referenceJson("qconv.json").at("cases");
    ASSERT_EQ(cases.size(), 14U);
    for (const nlohmann::json& entry : cases) {
        SCOPED_TRACE(entry.at("name").dump());
        using Codes = std::vector<std::int8_t>;
        const ConvShape conv = convOf(entry);
        const std::vector<std::int32_t> sums = integerConvolution(
            conv, entry["x"].get<Codes>(), entry["w"].get<Codes>(), entry["x_zero_point"]);
        EXPECT_EQ(sums, entry["accumulator"].get<std::vector<std::int32_t>>());
        const Requantization chain{entry["x_scale"],
                                   test::floatsOf(entry["w_scale"]),
                                   test::floatsOf(entry["bias"]),
                                   entry["relu"],
                                   entry["y_scale"],
                                   entry["y_zero_point"]};
        EXPECT_EQ(requantize(conv, sums, chain), entry["y"].get<Codes>());
    }
}

} // namespace
} // namespace rafter
