#include "core/quant/buffers.h"
#include "core/quant/casts.h"
#include "tests/quant/reference_json.h"
#include "tests/quant/stored_forms.h"

namespace rafter {
namespace {

const std::pair<const char*, DataType> castFormats[] = {
    {"e4m3fn", DataType::E4m3}, {"e5m2", DataType::E5m2}, {"bf16", DataType::Bf16},
    {"fp16", DataType::Fp16},   {"e2m1", DataType::E2m1}, {"e8m0", DataType::E8m0}};

float inputOf(const nlohmann::json& entry) {
    return floatFromBits(std::stoul(entry.at("bits").get<std::string>(), nullptr, 16));
}

void expectSameFloat(float actual, float expected) {
    if (std::isnan(expected))
        EXPECT_TRUE(std::isnan(actual));
    else
        EXPECT_EQ(floatBits(actual), floatBits(expected));
}

TEST(Casts, EncodeAsPyTorchDoes) {
    const nlohmann::json casts = test::referenceJson("casts.json").at("casts");
    for (const auto& [name, type] : castFormats) {
        for (const nlohmann::json& entry : casts.at(name).at("cases")) {
            SCOPED_TRACE(name + entry.dump());
            const std::string prefix = entry.contains("sat_code") ? "sat_" : "";
            const float expected = test::floatOf(entry.at(prefix + "value"));
            const std::uint32_t code = encodeAs(type, inputOf(entry));
            expectSameFloat(decodeAs(type, code), expected);
            EXPECT_TRUE(std::isnan(expected) || code == entry.at(prefix + "code"));
            EXPECT_TRUE(type != DataType::E8m0 ||
                        encodeE8m0Ceil(inputOf(entry)) == entry.at("ceil_code"));
        }
    }
}

TEST(Casts, DecodeAsPyTorchDoes) {
    const nlohmann::json casts = test::referenceJson("casts.json").at("casts");
    for (const auto& [name, type] : castFormats) {
        for (unsigned code = 0; bitsOf(type) <= 8 && code < 1U << bitsOf(type); ++code)
            expectSameFloat(decodeAs(type, code), test::floatOf(casts[name].at("decode").at(code)));
    }
}

TEST(Casts, EveryCodeSurvivesAndEveryTieGoesToEven) {
    for (const DataType type :
         {DataType::Fp16, DataType::Bf16, DataType::E4m3, DataType::E5m2, DataType::E2m1}) {
        for (std::uint32_t code = 0; code < encodeAs(type, largestValue(type)); ++code) {
            const float value = decodeAs(type, code);
            const float tie = value + (decodeAs(type, code + 1) - value) / 2;
            ASSERT_EQ(encodeAs(type, value), code);
            ASSERT_EQ(encodeAs(type, tie), code + code % 2);
            ASSERT_EQ(encodeAs(type, std::nextafter(tie, 0.0F)), code);
            ASSERT_EQ(encodeAs(type, std::nextafter(tie, INFINITY)), code + 1);
        }
    }
}

TEST(Casts, IntegersRoundToEvenAndSaturate) {
    const auto rounded = [](DataType type) {
        std::vector<float> values = {0.5, 1.5, -2.5, 1e10, -1e10, NAN};
        roundValues(type, values);
        return values;
    };
    EXPECT_THAT(rounded(DataType::Int8), testing::ElementsAre(0, 2, -2, 127, -128, 0));
    EXPECT_THAT(rounded(DataType::Int4), testing::ElementsAre(0, 2, -2, 7, -8, 0));
    EXPECT_THAT(rounded(DataType::Int32), testing::ElementsAre(0, 2, -2, 0x1p31F, -0x1p31F, 0));
}

TEST(Casts, BuffersOfEveryTypeRoundTrip) {
    const std::vector<float> values = {1, 4, 2, 2, 4}; // an odd count, for the 4-bit types
    for (std::size_t index = 0; index < namesOf(DataType{}).size(); ++index) {
        const auto type = static_cast<DataType>(index);
        const std::vector<std::byte> encoded = encodeValues(type, values);
        std::vector<float> decoded(values.size());
        decodeValues(type, encoded.data(), decoded);
        EXPECT_EQ(decoded, values) << nameOf(type);
        EXPECT_EQ(decodeElement(type, encoded.data(), 1), 4) << nameOf(type);
    }
}

} // namespace
} // namespace rafter
