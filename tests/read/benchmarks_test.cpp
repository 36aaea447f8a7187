#include "core/analysis/rows.h"
#include "core/workload/geometry.h"
#include "tests/read/reading.h"

// The output of other programs' benchmarks. The layouts are those of each tool's source.
namespace rafter::test {
namespace {

Lines benchmarkCases(const std::string& name, const ImportOptions& options = {}) {
    return timedCasesOf(imported(fixture(name), options));
}

Lines pastedCases(const std::string& text, const ImportOptions& options = {}) {
    return timedCasesOf(imported(Source::pasted(text), options));
}

const std::string cube = "gemm m=4096 n=4096 k=4096 ";
const std::string skinny = "gemm m=16 n=8192 k=4096 ";

TEST(Benchmarks, TritonsRatesNeedTheirUnit) {
    const Lines expected = {cube + "recipe=bf16: 196.3 us", cube + "recipe=bf16: 211.4 us"};
    EXPECT_THAT(importError(fixture("rates/triton-rates.csv")), HasSubstr("--time-unit tflops"));
    EXPECT_EQ(benchmarkCases("rates/triton-rates.csv", {.timeUnit = "tflops"}), expected);
    EXPECT_EQ(benchmarkCases("rates/triton-printed.txt"), expected);
    EXPECT_EQ(pastedCases("m,n,k,a GFLOP/s,b_tflops,peak_tflops\n4096,4096,4096,700000,650,989"),
              expected);
    EXPECT_THAT(pastedCases("m,n,k,tflops,time_us\n4096,4096,4096,1,200"),
                ElementsAre(cube + "recipe=bf16: 200 us"));
    EXPECT_THAT(importError(Source::pasted("m,n,k,GFLOPs\n8,8,8,1e-6")), HasSubstr("no times"));
}

TEST(Benchmarks, Tritonbench) {
    const Lines expected = {cube + "recipe=bf16: 190 us", cube + "recipe=bf16: 210 us"};
    EXPECT_EQ(benchmarkCases("benchmark/tritonbench.csv"), expected);
    EXPECT_EQ(benchmarkCases("benchmark/tritonbench.csv", {.timeUnit = "ms"}), expected);
    EXPECT_EQ(pastedCases("         (M, N, K)    aten-latency    triton-latency    ws-latency\n"
                          "------------------  --------------  ----------------  ------------\n"
                          "(4096, 4096, 4096)   0.19 (±1.20%)     0.21 (±0.50%)      CUDA OOM\n"
                          "           average            0.19              0.21\n"),
              expected);
    EXPECT_THAT(pastedCases("(M, N, K);aten-tflops\n(4096, 4096, 4096);700\naverage;700"),
                ElementsAre(cube + "recipe=bf16: 196.3 us"));
    EXPECT_THAT(importError(Source::pasted("x_val;a-latency\n(1, 2, 3);0.5")),
                HasSubstr("(M, N, K)"));
}

TEST(Benchmarks, FbgemmAndMslk) {
    const Measurements read = imported(fixture("benchmark/mslk.csv"));
    EXPECT_THAT(timedCasesOf(read), ElementsAre(skinny + "recipe=bf16: 25 us",
                                                skinny + "recipe=fp8-block quantize=none: 16 us"));
    EXPECT_THAT(read.notes,
                Contains(HasSubstr("CutlassFP8Int4Rowwise): the file does not show which recipe")));
    EXPECT_THAT(benchmarkCases("benchmark/mslk.csv", optionsWith("quantize=dynamic")),
                Contains(skinny + "recipe=fp8-block: 16 us"));
    const Measurements printed = imported(fixture("benchmark/mslk-printed.txt"));
    EXPECT_THAT(timedCasesOf(printed),
                ElementsAre("gemm m=64 n=2048 k=5120 groups=4 recipe=bf16: 34 us"));
    EXPECT_EQ(printed.runs[0].info.deviceId, "h100-sxm");
    EXPECT_THAT(
        pastedCases("M,N,K,groups,ck_rowwise_grouped_sim,ck_rowwise_grouped_ms,novel_sim,novel_ms\n"
                    "\"[3, 0, 5]\",64,32,3,1,0.5,1,0.1"),
        ElementsAre(
            "gemm m=8 n=64 k=32 groups=3 split=3/0/5 recipe=fp8-rowwise quantize=none: 500 us"));
}

TEST(Benchmarks, TorchaosModelledColumnsAreNoMeasurements) {
    EXPECT_THAT(benchmarkCases("benchmark/torchao-roofline.csv"),
                ElementsAre(cube + "recipe=bf16 pass=training: 570 us",
                            cube + "recipe=fp8-tensorwise quantize=none pass=training: 330 us"));
    const std::string header =
        ",fwd_M,fwd_K,fwd_N,kernel_size,r_bf16_gemm_s,b_bf16_gemm_s,b_fp8_gemm_s\n";
    EXPECT_THAT(
        pastedCases(header + "0,16,4096,8192,,1e-5,2.5e-5,1e-5", optionsWith("recipe=nvfp4")),
        ElementsAre(skinny + "recipe=bf16: 25 us", skinny + "recipe=nvfp4 quantize=none: 10 us"));
    EXPECT_THAT(
        pastedCases("Fwd M,Fwd K,Fwd N,R Bf16 Gemm S,B Bf16 Gemm S,\n16,4096,8192,1e-5,25 us,0"),
        ElementsAre(skinny + "recipe=bf16 pass=training: 25 us"));
    EXPECT_THAT(importError(Source::pasted(header + "0,16,4096,8192,,1e-5,0,0")),
                HasSubstr("no measured time"));
    EXPECT_THAT(
        importError(Source::pasted("m,n,k,modelled_us,sol_ms,theoretical time (us)\n1,1,1,2,3,4")),
        HasSubstr("no times"));
}

TEST(Benchmarks, CutlassProfiler) {
    const Measurements gemm = imported(fixture("benchmark/cutlass.csv"));
    EXPECT_THAT(timedCasesOf(gemm), ElementsAre(cube + "recipe=fp16: 250 us"));
    EXPECT_EQ(gemm.runs[0].results[0]->kernel, "cutlass_tensorop_example_128x128");
    const Measurements conv = imported(fixture("benchmark/cutlass-conv.txt"));
    EXPECT_THAT(timedCasesOf(conv),
                ElementsAre("conv batch=8 cin=64 cout=128 size=56x28 kernel=3x1 stride=2x1 pad=1x0 "
                            "recipe=tf32: 40 us"));
    EXPECT_THAT(conv.notes, Contains(HasSubstr("reports it as incorrect")));
    EXPECT_THAT(
        pastedCases("Provider,OperationKind,Operation,Disposition,m,n,k,A,B,C,D,beta,Runtime\n"
                    "CUTLASS,spgemm,sparse,passed,8,8,8,f16:row,f16:row,f16:row,f16:row,0,0.1\n"
                    "CUTLASS,block_scaled_gemm,x_ue4m3xe2m1,passed,16,8192,4096,fe2m1:row,fe2m1:"
                    "column,f16:row,f16:row,1,0.01"),
        ElementsAre(skinny + "addend=1 recipe=nvfp4 out=fp16 quantize=none: 10 us"));
}

TEST(Benchmarks, HipblasltBench) {
    EXPECT_THAT(benchmarkCases("benchmark/hipblaslt.txt"),
                ElementsAre(skinny + "recipe=fp8-rowwise quantize=none: 12 us"));
    const Measurements log = imported(
        Source::pasted("Device ID 0 : AMD Instinct MI300X gfx942:sramecc+:xnack-\nwith 206.1 GB "
                       "memory, max. SCLK 2100 MHz\n"
                       "[0]:transA,transB,m,n,k,a_type,b_type,d_type,us\n    "
                       "T,N,8192,16,4096,f16_r,f16_r,f16_r,31.5\n"
                       "    --Solution index: 7\n"
                       "[1]:transA,transB,m,n,k,a_type,b_type,d_type,us\n    "
                       "T,N,8192,16,4096,f16_r,f16_r,f16_r,25.5\n"
                       "[0]:transA,transB,m,n,k,a_type,b_type,d_type,scaleA,bias_vector,us\n"
                       "    T,N,8192,16,4096,f8_fnuz_r,f8_fnuz_r,bf16_r,1,1,12\n"));
    EXPECT_THAT(timedCasesOf(log),
                ElementsAre(skinny + "recipe=fp16: 25.5 us",
                            skinny + "recipe=fp8-tensorwise bias=1 quantize=none: 12 us"));
    EXPECT_EQ(log.runs[0].info.deviceId, "mi300x");
}

TEST(Benchmarks, Aiter) {
    EXPECT_THAT(benchmarkCases("benchmark/weight-type-column.csv"),
                ElementsAre(skinny + "recipe=int8 quantize=none: 14 us",
                            skinny + "recipe=fp8-rowwise quantize=none: 13 us"));
    EXPECT_THAT(
        benchmarkCases("benchmark/aiter-experts.csv"),
        ElementsAre(
            "moe tokens=16 hidden=7168 inter=256 experts=256 topk=8 recipe=fp8-block: 170.5 us"));
    const std::string twoGpus = "cu_num,M,N,K,us,kernelName\n256,16,8192,4096,9,a8w8_blockscale_"
                                "1\n304,16,8192,4096,14,a8w8_blockscale_2";
    EXPECT_THAT(importError(Source::pasted(twoGpus)),
                HasSubstr("Choose one of them with --device"));
    EXPECT_THAT(pastedCases(twoGpus, {Catalogue::builtIn().get("mi300x")}),
                ElementsAre(skinny + "recipe=fp8-block quantize=none: 14 us"));
    const std::string untyped =
        "M,N,K,kernelId,us,kernelName\n16,8192,4096,3,14,a8w8_rowwise_256x16";
    EXPECT_THAT(importError(Source::pasted(untyped)), HasSubstr("add recipe=NAME"));
    EXPECT_THAT(pastedCases(untyped, optionsWith("recipe=int8")),
                ElementsAre(skinny + "recipe=int8 quantize=none: 14 us"));
}

TEST(Benchmarks, TunableOp) {
    EXPECT_THAT(benchmarkCases("benchmark/tunableop.csv"),
                ElementsAre(skinny + "recipe=fp16: 25 us"));
    EXPECT_THAT(
        pastedCases(
            "GemmStridedBatchedTunableOp_float_NN,nn_8192_16_4096_B_3_ld_1_1_1,Default,0.5\n"
            "ScaledGemmTunableOp_Float8_e4m3fn_Float8_e4m3fn_BFloat16_TN,"
            "tn_8192_16_4096_ld_1_1_1_rw_1_bias_BFloat16,Gemm_Hipblaslt_3,0.02"),
        ElementsAre(skinny + "batch=3 recipe=fp32: 500 us",
                    skinny + "recipe=fp8-rowwise bias=1 quantize=none: 20 us"));
    EXPECT_THAT(pastedWords("GemmAndBiasTunableOp_BFloat16_TN,tn_8192_16_4096_ld_1_1_1\n"),
                ElementsAre(skinny + "recipe=bf16 bias=1"));
}

TEST(Headings, ThatNameAnUnknownRecipeAreNeverTheBaseline) {
    for (const std::string heading :
         {"CutlassMXFP6", "int4", "marlin", "FP8Int4Rowwise", "bf16_awq", "w4a4"}) {
        const Measurements read =
            imported(Source::pasted("m,n,k,torch_ms," + heading + "_ms\n4096,4096,4096,0.8,0.1"));
        EXPECT_THAT(timedCasesOf(read), ElementsAre(cube + "recipe=bf16: 800 us")) << heading;
        EXPECT_THAT(read.notes,
                    Contains(HasSubstr("'" + heading + "_ms' names a quantized kernel")));
    }
    EXPECT_THAT(pastedCases("m,n,k,marlin_ms\n16,8192,4096,0.01", optionsWith("recipe=w4a16")),
                ElementsAre(skinny + "recipe=w4a16: 10 us"));
}

TEST(ImportedSpeedups, AreAgainstTheQuickestBaseline) {
    const Device device = Catalogue::builtIn().get("b200");
    const std::map<std::string, double> speedups = {{"two-baselines", 180.0 / 200},
                                                    {"two-baselines-swapped", 180.0 / 200},
                                                    {"recipe-in-heading", 0.8 / 0.4},
                                                    {"fp16-baseline", 300.0 / 330}};
    for (const auto& [name, speedup] : speedups) {
        const std::vector<Row> rows =
            runRows(imported(fixture("table/" + name + ".csv"), {device}).runs.at(0), &device, {});
        const auto fp8 = std::ranges::find(
            rows, Precision::Fp8, [](const Row& row) { return row.workload.recipe->arithmetic; });
        ASSERT_NE(fp8, rows.end());
        EXPECT_NEAR(fp8->speedup.value().value, speedup, 1e-9) << name;
    }
}

TEST(Tables, FollowTheirAuthorsConventions) {
    EXPECT_THAT(benchmarkCases("table/mixed-kernels.csv"),
                ElementsAre("kernel flops=2097152 bytes=12582912 recipe=bf16: 20 us",
                            "gemm m=1024 n=1024 k=1024 recipe=bf16: 400 us"));
    const auto only = [](const std::string& name) {
        return shapesOf(fixture("table/" + name + ".csv")).workloads.at(0);
    };
    EXPECT_EQ(caseKey(only("bias-length")), "gemm m=1000 n=2048 k=512 bias=1");
    EXPECT_EQ(caseKey(only("linear_batch")), "gemm m=32 n=4096 k=4096");
    EXPECT_EQ(caseKey(only("batch_seq_m")), "gemm m=1024 n=2304 k=768");
    EXPECT_EQ(outputElements(only("transposed_same").conv()), 64 * 14 * 14);
    EXPECT_EQ(outputElements(
                  shapesOf(Source::pasted(
                               "op,cin,cout,h,w,kernel,stride,padding\ndeconv2d,1,1,7,7,1,3,same"))
                      .workloads.at(0)
                      .conv()),
              21 * 21);
    EXPECT_THAT(pastedWords("op,batch,seq_len,m,n,k\nbmm,8,128,1024,64,64"),
                ElementsAre("gemm m=1024 n=64 k=64 batch=8"));
}

TEST(DeviceFiles, TakeAWholeNumberWithAPoint) {
    Catalogue catalogue = Catalogue::builtIn();
    catalogue.addJson(R"({"id": "x", "based_on": "h100-sxm", "processors": 60.0})", "x.json");
    EXPECT_EQ(catalogue.get("x").processorCount, 60);
    EXPECT_THROW(
        catalogue.addJson(R"({"id": "y", "based_on": "l4", "processors": 60.5})", "y.json"),
        InputError);
}

} // namespace
} // namespace rafter::test
