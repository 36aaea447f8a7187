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

constexpr int noCudnn = 0;

Planned firstPlan(const std::string& words, const Platform& platform = {90, 130100, noCudnn}) {
    const Workload workload = resolved(parseWorkload(words), recipeNamed("bf16"));
    return {workload, planPass(workload, workload.pass, platform).front()};
}

std::vector<Method> methodsOf(const std::string& words, const Platform& platform) {
    const Workload workload = resolved(parseWorkload(words), recipeNamed("bf16"));
    std::vector<Method> methods;
    for (const PassPlan& plan : planPass(workload, workload.pass, platform))
        methods.push_back(plan.method);
    return methods;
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

TEST(Plan, CudnnEntersWhereCublasNeedsAPassOrALoop) {
    using enum Method;
    const Platform ada{89, 130100, 91900};
    const Platform hopper{90, 130100, 91900};
    const std::string gemm = "gemm m=64 n=64 k=64 recipe=";
    EXPECT_THAT(methodsOf(gemm + "bf16", ada), ElementsAre(Matmul));
    EXPECT_THAT(methodsOf(gemm + "int8 out=int32", ada), ElementsAre(Matmul));
    EXPECT_THAT(methodsOf(gemm + "int8", ada), ElementsAre(Graph, Matmul));
    EXPECT_THAT(methodsOf(gemm + "fp8-rowwise", ada), ElementsAre(Graph, Matmul));
    EXPECT_THAT(methodsOf(gemm + "fp8-rowwise", hopper), ElementsAre(Matmul));
    EXPECT_THAT(methodsOf(gemm + "mxfp4", {100, 130100, 91900}), ElementsAre(Graph));
    EXPECT_THAT(methodsOf(gemm + "bf16 groups=4", ada),
                ElementsAre(GroupedCall, GroupedGraph, MatmulLoop));
}

// NVIDIA's release notes list a hang on Hopper from cuBLAS 13.4.0 to 13.6.
TEST(Plan, CublasLtsGroupedCallIsUsedOnlyWhereItCannotHang) {
    const auto isUsed = [](int capability, int cublasVersion) {
        return firstPlan("gemm m=64 n=64 k=64 groups=4 recipe=fp8-tensorwise",
                         {capability, cublasVersion})
                   .plan.method == Method::GroupedMatmul;
    };
    EXPECT_FALSE(isUsed(100, 130100));
    EXPECT_TRUE(isUsed(100, 130300));
    EXPECT_FALSE(isUsed(90, 130600));
    EXPECT_TRUE(isUsed(90, 130700));
    EXPECT_FALSE(isUsed(120, 131100));
}

TEST(Plan, AGroupedGraphHasATallMatrixAndAWeightAndScalesForEachGroupWithRows) {
    const Planned planned =
        firstPlan("gemm m=23 n=32 k=160 groups=4 split=0/18/0/5 recipe=int8", {89, 130100, 91900});
    const GraphSpec spec = describeGraph(planned.workload, planned.plan);
    EXPECT_THAT(groupStartsOf(planned.plan), ElementsAre(0, 20));
    EXPECT_THAT(spec.first.extents, ElementsAre(1, 25, 160));
    EXPECT_THAT(spec.second.extents, ElementsAre(2, 160, 32));
    EXPECT_THAT(spec.second.strides, ElementsAre(160 * 32, 1, 160));
    EXPECT_THAT(spec.chain.at(0).operand.extents, ElementsAre(2, 1, 32));
    EXPECT_THAT(spec.chain.at(1).operand.extents, ElementsAre(1, 25, 1));
}

TEST(Plan, BlockScalesAreDescribedInWholeTiles) {
    const Planned planned =
        firstPlan("gemm batch=2 m=132 n=144 k=160 recipe=mxfp4", {100, 130100, 91900});
    const GraphSpec spec = describeGraph(planned.workload, planned.plan);
    EXPECT_THAT(spec.firstScales.extents, ElementsAre(2, 256, 8));
    EXPECT_THAT(spec.firstScales.strides, ElementsAre(256 * 8, 8, 1));
    EXPECT_THAT(spec.secondScales.extents, ElementsAre(2, 8, 256));
    EXPECT_THAT(spec.secondScales.strides, ElementsAre(256 * 8, 1, 8));
}

TEST(Plan, Fp8BlockRowsArePaddedToEight) {
    const PassPlan plan = firstPlan("gemm m=1 n=128 k=128 recipe=fp8-block").plan;
    EXPECT_EQ(matmulCalls(plan).front().shape.rows, 8);
    EXPECT_EQ(plan.wastedFlops, 2.0 * 7 * 128 * 128);
}

TEST(Plan, AReluWithoutABiasIsAlsoTriedWithZeros) {
    EXPECT_EQ(graphOf("conv cin=16 cout=16 size=8 kernel=3 act=relu"),
              graphOf("conv cin=16 cout=16 size=8 kernel=3 act=relu bias=1"));
}

// The engine that would write them is wrong on an H100.
TEST(Plan, NoConvolutionAsksCudnnForInt32) {
    for (const Workload& given :
         parseWorkloads("conv cin=16 cout=16 size=8x8 kernel=3 groups=1,16 recipe=int8 "
                        "out=int32,bf16 fusion=fused,unfused")) {
        const Workload workload = resolved(given, recipeNamed("bf16"));
        for (const PassPlan& plan : planPass(workload, Pass::Inference, {90, 130100, 91900})) {
            EXPECT_NE(plan.productType, DataType::Int32) << toWords(workload);
            EXPECT_EQ(plan.outputType(), workload.out) << toWords(workload);
        }
    }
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
