#include "core/workload/geometry.h"
#include "core/workload/suites.h"
#include "tests/support/support.h"

#include <algorithm>

namespace rafter {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Workload> suiteWith(const char* name, const char* words = "") {
    return expandRows(suiteRows(name), splitWords(words).words);
}

TEST(Words, RangesDoubleOrStepAndNeverPassTheirEnd) {
    EXPECT_THAT(expandValues({"m", "3..20"}), ElementsAre("3", "6", "12"));
    EXPECT_THAT(expandValues({"m", "64..200+64,7"}), ElementsAre("64", "128", "192", "7"));
    EXPECT_EQ(expandValues({"m", "1..9223372036854775807"}).size(), 63);
    EXPECT_THAT(expandValues({"name", "a,b..c"}), ElementsAre("a,b..c"));
}

TEST(Words, TheLastWordVariesFastest) {
    std::vector<std::string> words;
    for (const Workload& workload : parseWorkloads("gemm recipe=bf16,int8 k=8 n=8 m=1,2"))
        words.push_back(toWords(workload));
    EXPECT_THAT(words, ElementsAre("gemm m=1 n=8 k=8 recipe=bf16", "gemm m=2 n=8 k=8 recipe=bf16",
                                   "gemm m=1 n=8 k=8 recipe=int8", "gemm m=2 n=8 k=8 recipe=int8"));
}

TEST(Words, PaddingMayBeOneSided) {
    const ConvShape conv =
        parseWorkload("conv cin=4 cout=4 kernel=3 pad=2:0x1x1 size=8×16×16").conv();
    EXPECT_EQ(conv.axes[0], (ConvAxis{8, 3, 1, 2, 0}));
    EXPECT_EQ(outputElements(conv), 4 * 8 * 16 * 16);
}

TEST(Words, QuantizationWordsLeaveAnUnquantizedRecipeAlone) {
    const auto pair = parseWorkloads("gemm m=8 n=8 k=8 recipe=fp32,int8 out=int8 quantize=static");
    EXPECT_EQ(toWords(pair[0]), "gemm m=8 n=8 k=8 recipe=fp32");
    EXPECT_EQ(toWords(pair[1]), "gemm m=8 n=8 k=8 recipe=int8 out=int8 quantize=static");
}

TEST(Words, BadInputNamesItsCause) {
    const std::vector<std::pair<const char*, const char*>> cases = {
        {"gemm m=0 n=1 k=1", "m must be at least 1, not 0"},
        {"gemm m=1 n=-4 k=1", "n must be at least 1, not -4"},
        {"gemm m=99999999999999999999 n=1 k=1", "too large"},
        {"gemm m=4000000000 n=4000000000 k=4000000000", "The shape is too large"},
        {"gemm m=1.5 n=1 k=1", "In m=1.5: '1.5' is not a whole number"},
        {"gemm m=4,096 n=1 k=1", "without separators"},
        {"gemm m=1 n=1", "needs the word k="},
        {"gemm m=1 m=2 n=1 k=1", "m is given twice"},
        {"gemn m=1", "Did you mean 'gemm'?"},
        {"gemm m=1 n=1 k=1 recpie=bf16", "Did you mean 'recipe'?"},
        {"gemm m=1 n=1 k=1 recipe=fp8-rowise", "Did you mean 'fp8-rowwise'?"},
        {"gemm m=8..1 n=1 k=1", "ends before it starts"},
        {"gemm m=0..8 n=1 k=1", "must start at 1"},
        {"gemm m=10 n=1 k=1 split=4/0/5", "split sums to 9 rows, but m=10"},
        {"gemm m=1 n=1 k=1 name=\"open", "never closed"},
        {"gemm m=1..2000+1 n=1..1000+1 k=1", "2,000,000 workloads, past the limit"},
        {"gemm m=1..1000000000000+1 n=1 k=1", "limit of a million"},
        {"conv cin=1 cout=1 size=2x2 kernel=7", "larger than its padded input of 2"},
        {"conv cin=6 cout=8 size=8 kernel=1 groups=4", "cin=6 is not divisible by groups=4"},
        {"conv cin=1 cout=1 size=8x8 kernel=3x3x3", "3 extents, but size has 2"},
        {"conv cin=1 cout=1 size=2x2x2x2 kernel=1", "1, 2 or 3 extents"},
        {"observer shape=3x4 axis=2", "axis=2 is outside"},
        {"quantize m=8 k=8 recipe=bf16", "a recipe that quantizes activations"},
    };
    for (const auto& [words, cause] : cases)
        EXPECT_THAT(test::inputErrorOf([text = words] { parseWorkloads(text); }), HasSubstr(cause))
            << words;
}

TEST(Suites, OverridesApplyToTheRowsThatHaveTheWord) {
    const std::vector<Workload> layers = suiteWith("resnet50", "batch=32 layout=nchw");
    EXPECT_EQ(layers.front().conv().batch, 32);
    EXPECT_EQ(layers.front().conv().layout, Layout::Nchw);
    EXPECT_EQ(gemmView(layers.back()), (GemmView{1, 32, 1000, 2048}));
    EXPECT_THAT(test::inputErrorOf([] { suiteWith("pow2", "stride=2"); }),
                HasSubstr("no word 'stride'"));
    EXPECT_THAT(test::inputErrorOf([] { suiteWith("resnet50", "groups=2"); }),
                HasSubstr("suite resnet50, line 2: cin=3"));
}

TEST(Suites, HaveThePublishedSizes) {
    const auto flopsOf = [](const char* name) {
        double flops = 0;
        for (const Workload& workload : suiteWith(name))
            flops += gemmView(workload).flops();
        return flops;
    };
    EXPECT_EQ(flopsOf("resnet50"), 8'178'368'512);
    EXPECT_EQ(flopsOf("mobilenetv2"), 601'548'544);
    EXPECT_EQ(suiteWith("ldm").size(), 26);
    EXPECT_EQ(suiteWith("sweep").size(), 512);
    EXPECT_EQ(suiteWith("pow2_extended").size(), 10);
    for (const Suite& suite : allSuites())
        EXPECT_FALSE(suiteWith(suite.name.c_str()).empty()) << suite.name;
}

TEST(Suites, ThirtyThreeOfResNetsConvolutionsCanRunAsGemms) {
    const std::vector<Workload> layers = suiteWith("resnet50");
    EXPECT_EQ(std::ranges::count(layers, Operation::Conv, &Workload::op), 53);
    EXPECT_EQ(std::ranges::count_if(layers,
                                    [](const Workload& w) {
                                        return w.op() == Operation::Conv &&
                                               !whyNotLowerable(w.conv());
                                    }),
              33);
    EXPECT_THAT(
        whyNotLowerable(parseWorkload("conv cin=8 cout=8 size=8x8 kernel=1 stride=2").conv())
            .value(),
        HasSubstr("stride=1"));
}

} // namespace
} // namespace rafter
