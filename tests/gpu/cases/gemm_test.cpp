#include "tests/gpu/cases/on_gpu.h"

namespace rafter::gpu {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using GemmOnGpu = OnGpu;

TEST_F(GemmOnGpu, PaddedGroupsReportTheirWaste) {
    const Result padded =
        measure("gemm m=9 n=32 k=32 groups=3 split=2/0/7 rows=padded recipe=fp32");
    EXPECT_EQ(padded.figures.at(figure::wastedFlops), 2 * (21 - 9) * 32 * 32);
}

TEST_F(GemmOnGpu, SaysHowGroupsRan) {
    EXPECT_THAT(measure("gemm m=24 n=16 k=32 groups=3 recipe=fp16 provider=cuBLAS").kernel,
                HasSubstr("GroupedBatched"));
    EXPECT_THAT(measure("gemm m=24 n=16 k=32 groups=3 recipe=int8 provider=cuBLASLt").kernel,
                HasSubstr("loop of 3 calls"));
}

TEST_F(GemmOnGpu, RecordsTheLayoutTheWinnerAndTheForcedStage) {
    const Result result = measure("gemm m=32 n=32 k=64 recipe=int8 provider=cuBLASLt");
    EXPECT_EQ(result.provider, "cuBLASLt");
    EXPECT_THAT(result.kernel,
                ::testing::ContainsRegex("TN, (heuristic [0-9] of|the library's own)"));
    EXPECT_THAT(stageNames(result), ElementsAre("quantize", "gemm", "dequantize"));
}

TEST_F(GemmOnGpu, PackedWeightsRacePlansAndNameTheWinner) {
    const std::string words = "gemm m=2 n=16 k=128 recipe=w4a16";
    const Result own = measure(words + " provider=Rafter");
    EXPECT_THAT(own.kernel, HasSubstr("kernel for few rows")) << own.message;
    EXPECT_THAT(stageNames(own), ElementsAre("gemm"));
    const Result unpacked = measure(words + " provider=cuBLASLt");
    EXPECT_THAT(unpacked.kernel, HasSubstr("unpacked to bf16")) << unpacked.message;
    EXPECT_THAT(unpacked.warnings, ::testing::Contains(HasSubstr("through memory")));
    EXPECT_THAT(measure(words).kernel, ::testing::ContainsRegex("fastest of [34] plans"));
    EXPECT_THAT(measure("gemm m=17 n=16 k=128 recipe=w4a16 provider=Rafter").kernel,
                HasSubstr("on tensor cores"));
    EXPECT_EQ(measure("gemm m=129 n=16 k=128 recipe=w4a16 provider=Rafter").status,
              Status::Unsupported);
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
    const Result result = measure("gemm m=32 n=32 k=64 recipe=int8 provider=cuBLASLt name=layer",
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
