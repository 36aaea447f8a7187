#include "core/quant/buffers.h"
#include "core/quant/seeded_data.h"
#include "core/quant/sqnr.h"
#include "core/workload/words.h"
#include "tests/support/support.h"

#include <cmath>

namespace rafter {
namespace {

Workload resolvedWords(const std::string& words) {
    return resolved(parseWorkload(words), recipeNamed("bf16"));
}

double sqnrOf(const std::string& words) {
    return sqnrDb(resolvedWords(words)).value();
}

std::vector<float> drawn(Distribution distribution, std::int64_t count, std::int64_t seed = 0) {
    std::vector<float> values(count);
    SeededData(distribution, seed, 0).fill(values);
    return values;
}

TEST(SeededData, AValueDependsOnSeedStreamAndIndexAlone) {
    const SeededData data(Distribution::Outliers, 7, stream::weights);
    std::vector<float> values(5000);
    data.fillEncoded(DataType::Fp32, values.data(), 5000, 100);
    for (int index = 0; index < 5000; ++index)
        ASSERT_EQ(values[index], data.at(100 + index));
    EXPECT_NE(data.at(0), SeededData(Distribution::Outliers, 8, stream::weights).at(0));
    EXPECT_NE(data.at(0), SeededData(Distribution::Outliers, 7, stream::bias).at(0));
}

TEST(SeededData, HasTheMomentsOfItsDistribution) {
    const auto moment = [](Distribution distribution, int power) {
        constexpr int count = 1 << 18;
        double sum = 0;
        for (const float value : drawn(distribution, count))
            sum += std::pow(value, power);
        return sum / count;
    };
    EXPECT_NEAR(moment(Distribution::Normal, 1), 0, 0.01);
    EXPECT_NEAR(moment(Distribution::Normal, 2), 1, 0.01);
    EXPECT_NEAR(moment(Distribution::Normal, 4), 3, 0.06);
    EXPECT_NEAR(moment(Distribution::Uniform, 2), 1.0 / 3, 0.003);
    EXPECT_NEAR(moment(Distribution::Outliers, 2), 5, 0.6);
}

TEST(SeededData, DrawsTheLargestMagnitudeThatRealValuesWouldHave) {
    for (const Distribution distribution :
         {Distribution::Normal, Distribution::Uniform, Distribution::Outliers}) {
        double real = 0;
        double predicted = 0;
        for (int trial = 0; trial < 400; ++trial) {
            real += largestMagnitude(drawn(distribution, 2000, trial));
            predicted += SeededData(distribution, 0, 0).drawAmax(2000, trial);
        }
        EXPECT_NEAR(predicted / real, 1, 0.06) << nameOf(distribution);
    }
}

// Independent errors in two operands add, which costs 3 dB.
TEST(Sqnr, OfAProductFollowsFromQuantizingWholeOperands) {
    for (const Distribution distribution : {Distribution::Normal, Distribution::Outliers}) {
        const std::vector<float> values = drawn(distribution, 128 * 4096, 3);
        for (const char* name :
             {"int8", "fp8-tensorwise", "fp8-rowwise", "mxfp8", "mxfp4", "nvfp4"}) {
            const double whole =
                tensorSqnrDb({values, 128, 4096}, recipeNamed(name).weight).value();
            const std::string words =
                " recipe=" + std::string(name) + " data=" + nameOf(distribution);
            EXPECT_NEAR(sqnrOf("quantize m=128 k=4096" + words), whole, 1) << words;
            EXPECT_NEAR(sqnrOf("gemm m=128 n=128 k=4096" + words), whole - 3, 1) << words;
        }
    }
}

TEST(Sqnr, ReflectsTheRecipeTheDataAndTheOutputType) {
    const std::string gemm = "gemm m=512 n=512 k=512 recipe=";
    EXPECT_GT(sqnrOf(gemm + "fp16"), sqnrOf(gemm + "bf16") + 15);
    EXPECT_GT(sqnrOf(gemm + "tf32"), sqnrOf(gemm + "fp16"));
    EXPECT_GT(sqnrOf(gemm + "w8a16"), sqnrOf(gemm + "int8") + 2);
    EXPECT_GT(sqnrOf(gemm + "nvfp4"), sqnrOf(gemm + "mxfp4") + 1);
    EXPECT_GT(sqnrOf(gemm + "int8"), sqnrOf(gemm + "int8 data=outliers") + 6);
    EXPECT_GT(sqnrOf(gemm + "int8"), sqnrOf(gemm + "int8 quantize=static") + 1);
    EXPECT_GT(sqnrOf(gemm + "int8"), sqnrOf(gemm + "int8 out=int8") + 1);
    EXPECT_EQ(sqnrOf(gemm + "int8"), sqnrOf(gemm + "int8"));
}

TEST(Sqnr, OfAConvolutionFallsAsItsOneScaleCoversMoreValues) {
    const std::string conv = "conv cin=64 cout=64 kernel=3 recipe=int8 ";
    EXPECT_GT(sqnrOf(conv + "size=12x12"), sqnrOf(conv + "size=512x512 batch=64") + 1);
    EXPECT_GT(sqnrOf(conv + "size=12x12 groups=64 pass=training"), 30);
}

TEST(Sqnr, IsEmptyWhereNothingIsLost) {
    for (const char* words :
         {"gemm m=8 n=8 k=8 recipe=fp32", "observer shape=8", "kernel flops=1 bytes=1 recipe=int8"})
        EXPECT_EQ(sqnrDb(resolvedWords(words)), std::nullopt) << words;
}

TEST(Sqnr, RealWeightsWithALargeColumnHurtRowScales) {
    const Workload workload = resolvedWords("gemm m=64 n=300 k=256 recipe=w8a16");
    std::vector<float> weights = drawn(Distribution::Normal, 300 * 256, 5);
    const double plain = sqnrDbWithWeights(workload, {weights, 300, 256}).value();
    EXPECT_NEAR(plain, sqnrDb(workload).value(), 0.5);
    for (int row = 0; row < 300; ++row)
        weights[row * 256] = 30;
    EXPECT_LT(sqnrDbWithWeights(workload, {weights, 300, 256}).value(), plain - 10);
}

} // namespace
} // namespace rafter
