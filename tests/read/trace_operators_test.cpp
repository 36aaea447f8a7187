#include "core/network/traced_calls.h"
#include "core/workload/stages.h"
#include "tests/read/trace_builder.h"

// Arguments are in the order of each operator's schema in its library's source.
namespace rafter::test {
namespace {

Source callOf(const std::string& name, const std::string& inputs) {
    return TraceBuilder().open(name, inputs).launch("kernel").close().source();
}

double bytesOfTrace(const std::string& name) {
    return totalBytes(expandStages(imported(fixture(name)).runs.at(0).results.at(0)->workload));
}

TEST(TracedBytes, FollowStridesAndArguments) {
    EXPECT_EQ(bytesOfTrace("trace/bmm-shared-weight.json"), 50'331'648);
    EXPECT_EQ(bytesOfTrace("trace/addmm-accumulate.json"), 270'565'376);
    EXPECT_EQ(bytesOfTrace("trace/mm-out-dtype.json"), 276'955'136);
}

TEST(TracedBytes, CountAMatrixOnTheLeftOnceToo) {
    std::string text = readFile(fixture("trace/bmm-shared-weight.json").path);
    std::erase_if(text, [](char letter) { return letter == '\n'; });
    replaceAll(text, "Input Strides", "unused");
    replaceAll(text, "\"Input type\"",
               R"("Input Strides": [[0, 4096, 1], [16777216, 4096, 1]], "Input type")");
    const Workload read = imported(Source::pasted(text)).runs.at(0).results.at(0)->workload;
    EXPECT_EQ(caseKey(read), "gemm m=262144 n=16 k=4096 recipe=bf16");
    EXPECT_TRUE(isTracedCall(read) && !isTracedBatchProduct(read));
}

TEST(TracedProducts, HaveRowsWhetherGroupedPackedOrInPlace) {
    const Measurements read = imported(fixture("trace/unread-operators.json"));
    std::vector<double> flops;
    for (const auto& result : read.runs.at(0).results)
        flops.push_back(totalFlops(expandStages(result->workload)));
    EXPECT_THAT(flops, ElementsAre(137'438'953'472, 274'877'906'944, 137'438'953'472, 33'554'432,
                                   33'554'432));
    EXPECT_EQ(read.steps.at(0).otherKernelSeconds, 0);
    EXPECT_THAT(timedCasesOf(imported(fixture("trace/only-fp8-operator.json"))),
                ElementsAre("gemm m=4096 n=4096 k=4096 recipe=fp8-rowwise quantize=none: 110 us"));
}

TEST(TracedProducts, AreReadFromEachLibrarysArguments) {
    const std::string shape = "gemm m=16 n=512 k=256 ";
    // clang-format off
    const std::vector<std::array<std::string, 3>> calls = {
        {"aten::addmm", "bf16[16,512] bf16[16,256] bf16[256,512] 0. 1", shape + "recipe=bf16"},
        {"aten::addmm", "f32[512] bf16[16,256] bf16[256,512] 6 1 1", shape + "recipe=bf16 out=fp32 bias=1"},
        {"aten::mm", "bf16[16,256] bf16[256,512] f32[16,512]", shape + "recipe=bf16 out=fp32"},
        {"aten::baddbmm_", "f16[3,16,512] f16[3,16,256] f16[3,256,512] 1 1", shape + "batch=3 addend=1 recipe=fp16"},
        {"aten::_grouped_mm", "bf16[3,16,256] bf16[3,256,512] - - -", shape + "batch=3 recipe=bf16"},
        {"aten::_grouped_mm", "bf16[512,16] bf16[16,256] i32[4] - -", shape + "groups=4 recipe=bf16 pass=wgrad"},
        {"aten::_scaled_grouped_mm", "f8[16,256] f8[4,256,512] f32[16] f32[4,512] i32[4] - - 15 True", shape + "groups=4 recipe=fp8-rowwise fast_accum=1 quantize=none"},
        {"aten::_weight_int4pack_mm", "bf16[16,256] i32[64,2,32,4] 64 bf16[4,512,2]", shape + "recipe=w4a16 scale_group=64"},
        {"_C::cutlass_scaled_mm", "f16[16,512] i8[16,256] i8[256,512] f32[16,1] f32[512,1] f16[512]", shape + "recipe=int8 out=fp16 bias=1 quantize=none"},
        {"_C::cutlass_scaled_mm", "bf16[16,512] f8[16,256] f8[256,512] f32[1] f32[1] -", shape + "recipe=fp8-tensorwise quantize=none"},
        {"_C::cutlass_scaled_mm", "bf16[16,512] f8[16,256] f8[256,512] f32[16,1] f32[1] -", shape + "recipe=fp8-rowwise quantize=none"},
        {"_C::cutlass_scaled_mm", "bf16[16,512] f8[16,256] f8[256,512] f32[16,2] f32[2,4] -", shape + "recipe=fp8-block quantize=none"},
        {"_C::cutlass_scaled_fp4_mm", "bf16[16,512] u8[16,128] u8[512,128] f8[128,16] f8[512,16] f32[1]", shape + "recipe=nvfp4 quantize=none"},
        {"_C::marlin_gemm", "f16[16,256] - i32[16,1024] f16[512] f16[2,512] - - - i32[132] 1125899907892224 16 512 256", shape + "recipe=w4a16 in=fp16 out=fp16 bias=1"},
        {"_C::gptq_marlin_gemm", "bf16[16,256] - i32[16,2048] - bf16[1,512] - - - i32[132] 2814749767172868 16 512 256", shape + "recipe=w8a16-fp8"},
        {"_C::gptq_marlin_gemm", "bf16[16,256] - i32[16,1024] - f8[16,512] bf16[1] - - i32[132] 562949953487106 16 512 256", shape + "recipe=w4a16-nvfp4"},
        {"_C::gptq_gemm", "bf16[16,256] i32[32,512] i32[8,64] bf16[8,512] i32[0] True 4", shape + "recipe=w4a16 scale_group=32"},
        {"sgl_kernel::fp8_scaled_mm", "f8[16,256] f8[256,512] f32[16,1] f32[512,1] 15 -", shape + "recipe=fp8-rowwise quantize=none"},
        {"_rocm_C::wvSplitK", "bf16[512,256] bf16[16,256] - 304", shape + "recipe=bf16"},
        {"aiter::gemm_a8w8_blockscale_ck", "f8[16,256] f8[512,256] f32[16,2] f32[4,2] bf16[16,512]", shape + "recipe=fp8-block quantize=none"},
        {"aiter::gemm_a4w4_asm", "u8[16,128] u8[512,128] u8[256,8] u8[512,8] bf16[32,512]", shape + "recipe=mxfp4 quantize=none"},
        {"vllm::inplace_fused_experts", "bf16[16,256] f8[8,1024,256] f8[8,256,512] f32[16,2] i32[16,2] - i32[32] f32[8,8,2]", "moe tokens=16 hidden=256 inter=512 experts=32 topk=2 ep=4 recipe=fp8-block"},
        {"triton_tem_fused_addmm_relu_3", "bf16[512] bf16[2,8,256] bf16[512,256] bf16[16,512]", shape + "recipe=bf16 bias=1"},
        {"triton_tem_fused_bmm_1", "f16[3,16,256] f16[3,512,256] f16[3,16,512]", shape + "batch=3 recipe=fp16"}};
    // clang-format on
    for (const auto& [name, inputs, words] : calls) {
        SCOPED_TRACE(fmt::format("{} {}", name, inputs));
        const Workload read = imported(callOf(name, inputs)).runs.at(0).results.at(0)->workload;
        EXPECT_EQ(caseKey(read), caseKey(resolved(parseWorkload(words), recipeNamed("bf16"))));
        EXPECT_TRUE(isTracedCall(read));
    }
}

TEST(TracedProducts, WithoutARowAreNamedWithTheirTime) {
    const std::vector<std::array<std::string, 3>> calls = {
        {"mylib::fancy_gemm", "bf16[16,256] bf16[256,512]", "does not know"},
        {"_C::cutlass_scaled_mm", "bf16[16,512] f8[16,256] f8[100,512] f32[1] f32[1]",
         "does not know"},
        {"aiter::fused_moe_", "bf16[16,256] u8[8,1024,128] u8[8,256,256] f32[16,2] i32[16,2]",
         "recipe=mxfp4"},
        {"triton_tem_fused_mm_0", "-", "record_shapes=True"}};
    for (const auto& [name, inputs, reason] : calls)
        EXPECT_THAT(importError(callOf(name, inputs)),
                    testing::AllOf(HasSubstr("1 × " + name + " (10.00 µs)"), HasSubstr(reason)));
    TraceBuilder trace;
    trace.open("aten::mm", "f32[2,3] f32[3,4]").launch("sgemm").close();
    trace.launch("deep_gemm::sm90_fp8_gemm_impl", 70).launch("triton_poi_fused_addmm_2");
    EXPECT_THAT(imported(trace.source()).notes,
                Contains(HasSubstr("No rows for 1 × deep_gemm::sm90_fp8_gemm_impl (70.00 µs): ")));
}

TEST(TracedProducts, CountOnceInsideTheirWrappers) {
    TraceBuilder trace;
    trace.open("mylib::quantized_linear", "bf16[16,256]").launch("cast", 3);
    trace.open("vllm::rocm_unquantized_gemm", "bf16[16,256] bf16[512,256] -");
    trace.open("aiter::some_new_gemm")
        .launch("first", 4)
        .close()
        .launch("second", 5)
        .close()
        .close();
    const Measurements read = imported(trace.source());
    EXPECT_THAT(timedCasesOf(read), ElementsAre("gemm m=16 n=512 k=256 recipe=bf16: 9 us"));
    EXPECT_DOUBLE_EQ(read.steps.at(0).otherKernelSeconds, 3e-6);
}

TEST(RocmTraces, LinkKernelsWithoutACorrelationAndFindTheirDevice) {
    EXPECT_THAT(timedCasesOf(imported(fixture("trace/rocm-no-correlation.json"))),
                ElementsAre("gemm m=8192 n=8192 k=8192 recipe=bf16: 1800 us",
                            "gemm m=1024 n=1024 k=1024 recipe=bf16: 12 us",
                            "gemm m=2048 n=2048 k=2048 recipe=bf16: 45 us",
                            "gemm m=512 n=512 k=512 recipe=bf16: 6 us"));
    EXPECT_EQ(imported(fixture("trace/rocm-device-number.json")).runs.at(0).info.deviceId,
              "mi300x");
}

TEST(BrokenEvents, AreNamedAndLeftOut) {
    const Measurements untimed = imported(fixture("trace/zero-timestamp.json"));
    EXPECT_THAT(timedCasesOf(untimed),
                ElementsAre("gemm m=4096 n=4096 k=4096 recipe=bf16: 200 us"));
    EXPECT_EQ(untimed.steps.at(0).idleSeconds, 0);
    EXPECT_THAT(untimed.notes,
                ElementsAre(HasSubstr("(gemm_bf16): the profiler recorded no valid time")));
    const Measurements overlong = imported(fixture("trace/overlong-kernel.json"));
    EXPECT_NEAR(overlong.steps.at(0).productSeconds, 600e-6, 1e-9);
    EXPECT_NEAR(overlong.steps.at(0).spanSeconds, 640e-6, 5e-6);
    EXPECT_THAT(overlong.notes, ElementsAre(HasSubstr("3.00 s of add_kernel")));
}

TEST(BrokenEvents, DoNotIncludeAKernelThatTheNextOverlaps) {
    const std::string text = R"([
        {"ph": "X", "cat": "cpu_op", "name": "aten::mm", "ts": 5, "dur": 7, "args": {"External id": 1, "Input Dims": [[2, 3], [3, 4]], "Input type": ["float"]}},
        {"ph": "X", "cat": "kernel", "name": "gemm", "ts": 20, "dur": 500, "args": {"External id": 1, "stream": 7}},
        {"ph": "X", "cat": "kernel", "name": "beside", "ts": 21, "dur": 5, "args": {"External id": 2, "stream": 8}},
        {"ph": "X", "cat": "kernel", "name": "early", "ts": 30, "dur": 495, "args": {"External id": 3, "stream": 7}}])";
    EXPECT_THAT(timedCasesOf(imported(Source::pasted(text))),
                ElementsAre("gemm m=2 n=4 k=3 recipe=fp32: 500 us"));
}

} // namespace
} // namespace rafter::test
