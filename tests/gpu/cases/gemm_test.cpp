#include "tests/gpu/cases/on_gpu.h"

namespace rafter::gpu {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using GemmOnGpu = OnGpu;

const std::string everyRecipe =
    " recipe=fp64,fp32,tf32,fp16,bf16,int8,fp8-tensorwise,fp8-rowwise,fp8-block,mxfp8,nvfp4";
const std::string everyKind = " recipe=bf16,int8,fp8-tensorwise,fp8-rowwise,fp8-block,mxfp8,nvfp4";

TEST_F(GemmOnGpu, EveryRecipe) {
    // More than one tile of scales each way, and a partial one.
    expectVerified({"gemm m=132 n=144 k=160 data=outliers" + everyRecipe,
                    "gemm m=4 n=16 k=544" + everyKind, "gemm m=3 n=5 k=7 recipe=fp32,bf16"});
}

TEST_F(GemmOnGpu, BiasAndReluFusedAndUnfused) {
    expectVerified({"gemm m=12 n=32 k=128 bias=1 act=relu fusion=fused,unfused" + everyKind,
                    "gemm m=5 n=7 k=9 bias=1 act=relu fusion=fused,unfused recipe=fp64"});
}

TEST_F(GemmOnGpu, QuantizeModesAndTypes) {
    const std::string scaledKinds = "recipe=int8,fp8-tensorwise,fp8-rowwise";
    expectVerified({"gemm m=8 n=16 k=128 quantize=static,none" + everyKind,
                    "gemm m=8 n=16 k=64 fast_accum=1 recipe=fp8-tensorwise,fp8-rowwise",
                    "gemm m=8 n=16 k=64 bias=1 in=fp32 out=fp32,fp16,int8,e4m3 " + scaledKinds,
                    "gemm m=8 n=16 k=64 in=fp16 out=int32 recipe=int8",
                    "gemm m=8 n=16 k=64 bias=1 out=fp32,fp16 recipe=bf16,fp32"});
}

TEST_F(GemmOnGpu, Training) {
    expectVerified({"gemm m=132 n=32 k=64 pass=training bias=1" + everyKind});
}

TEST_F(GemmOnGpu, Batches) {
    expectVerified({"gemm batch=2 m=12 n=32 k=32 pass=training bias=1" + everyKind});
}

TEST_F(GemmOnGpu, StackedGroupsWithEmptyOnes) {
    expectVerified(
        {"gemm m=23 n=32 k=160 groups=4 split=0/18/0/5 pass=training bias=1" + everyKind});
}

TEST_F(GemmOnGpu, PaddedGroups) {
    expectVerified(
        {"gemm m=9 n=32 k=32 groups=3 split=2/0/7 rows=padded pass=training" + everyKind,
         "gemm batch=2 m=40 n=16 k=32 groups=5 split=random fusion=unfused recipe=fp32,int8"});
    const Result padded =
        measure("gemm m=9 n=32 k=32 groups=3 split=2/0/7 rows=padded recipe=fp32");
    EXPECT_EQ(padded.figures.at(figure::wastedFlops), 2 * (21 - 9) * 32 * 32);
}

TEST_F(GemmOnGpu, SaysHowGroupsRan) {
    EXPECT_THAT(measure("gemm m=24 n=16 k=32 groups=3 recipe=fp16").kernel,
                HasSubstr("GroupedBatched"));
    EXPECT_THAT(measure("gemm m=24 n=16 k=32 groups=3 recipe=int8").kernel,
                HasSubstr("loop of 3 calls"));
}

TEST_F(GemmOnGpu, RecordsTheLayoutTheWinnerAndTheForcedStage) {
    const Result result = measure("gemm m=32 n=32 k=64 recipe=int8");
    EXPECT_EQ(result.provider, "cuBLASLt");
    EXPECT_THAT(result.kernel,
                ::testing::ContainsRegex("TN, (heuristic [0-9] of|the library's own)"));
    EXPECT_THAT(stageNames(result), ElementsAre("quantize", "gemm", "dequantize"));
}

TEST_F(GemmOnGpu, QuantizeAloneInEveryRecipe) {
    expectVerified(
        {"quantize m=5,130 k=45,256 quantize=dynamic,static recipe=int8,fp8-tensorwise,fp8-rowwise,"
         "fp8-block,mxfp8,mxfp4,nvfp4"});
}

TEST_F(GemmOnGpu, Observers) {
    expectVerified({"observer kind=minmax,moving-average-per-channel,histogram shape=3x50x7 "
                    "bins=64 fake_quantize=1"});
}

TEST_F(GemmOnGpu, ColdTimingRotatesOverCopies) {
    const Result result = measure("gemm m=16 n=64 k=64 recipe=int8", {.cache = CacheMode::Cold});
    ASSERT_EQ(result.status, Status::Ok) << result.message;
    EXPECT_GE(result.figures.at(figure::rotatedBytes),
              2 * measure("gemm m=16 n=64 k=64 recipe=int8").figures.at(figure::rotatedBytes));
}

TEST_F(GemmOnGpu, RefusesWhatDoesNotFit) {
    const Result result = measure("gemm m=1048576 n=1048576 k=1048576 recipe=fp32");
    EXPECT_EQ(result.status, Status::Unsupported);
    EXPECT_THAT(result.message, HasSubstr("GPU's memory"));
}

TEST_F(GemmOnGpu, TraceHasKernelsOrSaysWhyNot) {
    const Result result = measure("gemm m=32 n=32 k=64 recipe=int8 name=layer",
                                  {.cache = CacheMode::Warm, .trace = true});
    const auto count = [&](const char* category) {
        return std::ranges::count(m_trace, category, &TraceEvent::category);
    };
    ASSERT_EQ(count("workload"), 3);
    EXPECT_EQ(count("stage"), 9);
    EXPECT_EQ(m_trace.front().name, "layer");
    if (count("kernel") < 9) {
        EXPECT_THAT(result.warnings, ::testing::Contains(HasSubstr("stages but no kernels")));
    }
}

} // namespace
} // namespace rafter::gpu
