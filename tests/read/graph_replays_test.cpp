#include "tests/read/trace_builder.h"

namespace rafter::test {
namespace {

// A layer of two products with a norm between them, for `rows` tokens.
void captureLayer(TraceBuilder& trace, int rows, bool namesKernels = false) {
    const auto launch = [&](const char* name) {
        trace.runtime("cudaLaunchKernel", namesKernels ? name : "");
    };
    trace.runtime("cudaStreamBeginCapture");
    trace.open("aten::mm", fmt::format("bf16[{},64] bf16[64,256]", rows));
    launch("gemm_up");
    trace.close().runtime("cudaMemsetAsync");
    launch("norm");
    trace.open("aten::mm", fmt::format("bf16[{},256] bf16[256,64]", rows));
    launch("gemm_down");
    trace.close().runtime("cudaStreamEndCapture");
}

Source layerCaptures(const std::vector<int>& sizes, bool warmsUp = false) {
    TraceBuilder trace;
    for (const int rows : sizes) {
        if (warmsUp)
            trace.open("aten::mm", fmt::format("bf16[{},64] bf16[64,256]", rows))
                .launch("gemm_up", 99, rows)
                .close();
        captureLayer(trace, rows);
    }
    return trace.source();
}

TraceBuilder& replayLayer(TraceBuilder& trace, int grid) {
    return trace.runtime("cudaGraphLaunch")
        .kernel("gemm_up", 20, grid)
        .kernel("norm", 2)
        .kernel("gemm_down", 30);
}

Lines layerCases(int rows) {
    return {fmt::format("gemm m={} n=256 k=64 recipe=bf16: 20 us", rows),
            fmt::format("gemm m={} n=64 k=256 recipe=bf16: 30 us", rows)};
}

TEST(GraphReplays, TakeTheirShapesFromACaptureInTheSameTrace) {
    EXPECT_THAT(
        timedCasesOf(imported(fixture("graphs/decode.json"))),
        ElementsAre("gemm m=16 n=6144 k=4096 recipe=fp8-rowwise quantize=none: 14 us",
                    "gemm m=16 n=4096 k=4096 recipe=w4a16: 9 us",
                    "gemm m=16 n=512 k=4096 recipe=bf16 bias=1: 5 us",
                    "moe tokens=16 hidden=4096 inter=1792 experts=8 topk=2 recipe=bf16: 130 us"));
}

TEST(GraphReplays, TakeThemFromAnotherTraceOrAFolder) {
    TraceBuilder trace;
    replayLayer(replayLayer(trace, 8), 8);
    EXPECT_THAT(importError(trace.source()), testing::AllOf(HasSubstr("--graph-capture"),
                                                            HasSubstr("2 × gemm_down (60.00 µs)")));
    const ScratchDirectory folder;
    folder.write("rank0.json", *layerCaptures({8, 8}).text);
    folder.write("details.json", R"([{"file": "rank0.json"}])");
    for (const Source& capture : {layerCaptures({8}), Source::file(folder.path())}) {
        const Measurements read = imported(trace.source(), {.graphCaptures = {capture}});
        EXPECT_EQ(timedCasesOf(read), layerCases(8));
        EXPECT_EQ(read.runs[0].results[0]->workload.count, 2);
        EXPECT_DOUBLE_EQ(read.steps.at(0).otherKernelSeconds, 4e-6);
    }
    EXPECT_THAT(importError(trace.source(), {.graphCaptures = {trace.source()}}),
                HasSubstr("holds no capture"));
}

TEST(GraphReplays, ChooseAmongSizesByTheWarmUpOrTheStepsTokens) {
    TraceBuilder plain;
    replayLayer(plain, 16);
    EXPECT_THAT(importError(plain.source(), {.graphCaptures = {layerCaptures({8, 16, 32})}}),
                HasSubstr("graphs of several sizes fit them"));
    EXPECT_EQ(timedCasesOf(
                  imported(plain.source(), {.graphCaptures = {layerCaptures({8, 16, 32}, true)}})),
              layerCases(16));
    TraceBuilder served;
    replayLayer(served.annotate("execute_context_1(4)_generation_5(5)"), 16).close();
    EXPECT_EQ(
        timedCasesOf(imported(served.source(), {.graphCaptures = {layerCaptures({8, 16, 32})}})),
        layerCases(16));
}

TEST(GraphReplays, AreNotJoinedToTheWrongGraph) {
    const ImportOptions options{.graphCaptures = {layerCaptures({8})}};
    TraceBuilder twoSizes;
    replayLayer(replayLayer(twoSizes, 8), 64);
    EXPECT_THAT(importError(twoSizes.source(), options), HasSubstr("graphs of several sizes"));
    TraceBuilder other;
    other.runtime("cudaGraphLaunch").kernel("norm", 2).kernel("gemm_up", 20).kernel("add", 2);
    EXPECT_THAT(importError(other.source(), options), HasSubstr("fit no captured graph"));
}

TEST(GraphReplays, OnSeveralStreamsNeedTheKernelsNames) {
    TraceBuilder trace;
    trace.runtime("hipGraphLaunch")
        .kernel("gemm_down", 30, 1, 8)
        .kernel("norm", 2)
        .kernel("gemm_up", 20);
    EXPECT_THAT(importError(trace.source(), {.graphCaptures = {layerCaptures({8})}}),
                HasSubstr("fit no captured graph"));
    TraceBuilder named;
    captureLayer(named, 8, true);
    EXPECT_EQ(timedCasesOf(imported(trace.source(), {.graphCaptures = {named.source()}})),
              layerCases(8));
}

} // namespace
} // namespace rafter::test
