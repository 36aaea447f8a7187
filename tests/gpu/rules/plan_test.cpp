#include "core/workload/stages.h"
#include "core/workload/words.h"
#include "gpu/rules/graph_spec.h"
#include "gpu/rules/matmul_calls.h"
#include "tests/support/support.h"

namespace rafter::gpu {
namespace {

using ::testing::ElementsAre;

struct Planned {
    Workload workload;
    PassPlan plan;
};

Planned firstPlan(const std::string& words) {
    const Workload workload = resolved(parseWorkload(words), recipeNamed("bf16"));
    return {workload, planPass(workload, workload.pass, {90, 130100, true}).front()};
}

GraphSpec graphOf(const std::string& words) {
    const Planned planned = firstPlan(words);
    return describeGraph(planned.workload, planned.plan);
}

// Row scales can halve fp8's speed, so a result must never stand for another granularity.
TEST(Plan, GranularityAndFastAccumulationReachTheLibrary) {
    const auto scalesOf = [](const std::string& recipe) {
        const MatmulShape shape =
            matmulCalls(firstPlan("gemm m=128 n=256 k=512 recipe=" + recipe).plan).front().shape;
        return std::pair(shape.left.scales, shape.right.scales);
    };
    using enum ScaleLayout;
    EXPECT_EQ(scalesOf("fp8-tensorwise"), std::pair(Single, Single));
    EXPECT_EQ(scalesOf("fp8-rowwise"), std::pair(PerRow, PerRow));
    EXPECT_EQ(scalesOf("fp8-block"), std::pair(BlockMajor, Squares));
    EXPECT_EQ(scalesOf("int8"), std::pair(None, None));
    const std::string conv =
        "conv cin=16 cout=16 size=8 kernel=1 recipe=fp8-tensorwise fast_accum=";
    EXPECT_NE(graphOf(conv + "0"), graphOf(conv + "1"));
}

// In any other layout int8 misses the tensor cores, and is slower than tf32.
TEST(Plan, Int8RunsAlongTheSumInEveryPass) {
    for (const std::string pass : {"inference", "dgrad", "wgrad"}) {
        const MatmulShape shape =
            matmulCalls(firstPlan("gemm m=50 n=64 k=32 recipe=int8 pass=" + pass).plan)
                .front()
                .shape;
        EXPECT_TRUE(shape.left.alongDepth && shape.right.alongDepth) << pass;
        EXPECT_EQ(shape.depth % 16, 0) << pass;
    }
}

TEST(Plan, UnquantizedBackwardPassesNeedNoCopies) {
    const MatmulShape wgrad =
        matmulCalls(firstPlan("gemm m=50 n=64 k=32 pass=wgrad").plan).front().shape;
    EXPECT_FALSE(wgrad.left.alongDepth || wgrad.right.alongDepth);
    EXPECT_EQ(std::tuple(wgrad.rows, wgrad.columns, wgrad.depth), std::tuple(64, 32, 50));
}

TEST(Plan, GroupsUseTheLibrarysCallOrALabelledLoop) {
    const std::string groups = "gemm m=512 n=64 k=64 groups=3 split=128/0/384 ";
    EXPECT_EQ(firstPlan(groups + "bias=1").plan.method, Method::GroupedCall);
    const PassPlan loop = firstPlan(groups + "recipe=fp8-rowwise").plan;
    EXPECT_THAT(loop.caveat, ::testing::HasSubstr("2 matrices, so a loop"));
    EXPECT_EQ(loop.wastedFlops, 0);
    const PassPlan padded = firstPlan(groups + "rows=padded").plan;
    EXPECT_EQ(matmulCalls(padded).front().shape.batch, 3);
    EXPECT_EQ(padded.wastedFlops, 2.0 * (3 * 384 - 512) * 64 * 64);
}

TEST(Plan, ABatchOfInt8ChainsDoesNotBlameCudnn) {
    EXPECT_THAT(firstPlan("gemm batch=2 m=8 n=16 k=16 recipe=int8 out=int8").plan.caveat,
                ::testing::StartsWith("This chain is fused only for a single matrix"));
}

TEST(Plan, UnfusedStepsAreTheModels) {
    const Planned planned = firstPlan(
        "conv cin=16 cout=16 size=8 kernel=3 recipe=int8 bias=1 act=relu out=int8 fusion=unfused");
    std::vector<std::string> stages;
    for (const EpiloguePass& pass : planned.plan.epilogue) {
        stages.push_back(pass.stage);
        EXPECT_FALSE(pass.inPlace);
    }
    EXPECT_THAT(stages, ElementsAre("dequantize", "bias", "relu", "requantize"));
    EXPECT_TRUE(describeGraph(planned.workload, planned.plan).chain.empty());
}

TEST(Plan, PaddingRgbToFourChannelsWastesAThird) {
    const Planned planned = firstPlan("conv batch=2 cin=3 cout=64 size=8x6 kernel=3 recipe=int8");
    EXPECT_NEAR(planned.plan.wastedFlops, gemmView(planned.workload).flops() / 3, 1e-6);
    const GraphSpec spec = describeGraph(planned.workload, planned.plan);
    EXPECT_THAT(spec.first.extents, ElementsAre(2, 4, 8, 6));
    EXPECT_THAT(spec.first.strides, ElementsAre(192, 1, 24, 4));
}

TEST(Plan, BroadcastsAreValidated) {
    GraphSpec spec =
        graphOf("conv cin=16 cout=32 size=8x8 kernel=3 recipe=int8 bias=1 act=relu out=int8");
    ASSERT_EQ(spec.chain.size(), 5);
    EXPECT_NO_THROW(validateBroadcasts(spec));
    EXPECT_THAT(spec.chain[2].operand.extents, ElementsAre(1, 32, 1, 1));
    spec.chain[2].operand.extents[1] = 33;
    EXPECT_THROW(validateBroadcasts(spec), std::invalid_argument);
}

} // namespace
} // namespace rafter::gpu
