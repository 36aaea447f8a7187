#include "core/io/read/kernel_names.h"
#include "core/workload/stages.h"
#include "tests/read/reading.h"

#include <zlib.h>

namespace rafter::test {
namespace {

Lines casesOf(const Run& run) {
    Lines cases;
    for (const auto& result : run.results)
        cases.push_back(caseKey(result->workload));
    return cases;
}

// One call of an operator, with `arguments` as the profiler writes them, and its kernel.
Source traceOf(const std::string& name, const std::string& arguments,
               const std::string& kernel = "k") {
    return Source::pasted(
        R"([{"ph": "X", "cat": "cpu_op", "ts": 5, "dur": 7, "name": "aten::)" + name +
        R"(", "args": {"External id": 1, )" + arguments +
        R"(}}, {"ph": "X", "cat": "kernel", "ts": 20, "dur": 3, "args": {"External id": 1}, "name": ")" +
        kernel + "\"}]");
}

// One launch whose only arithmetic is fp32, with `changes` to its metrics.
Source launchWith(const std::map<std::string, std::string>& changes) {
    std::map<std::string, std::string> metrics = changes;
    for (const char* opcode :
         {"fadd", "fmul", "ffma", "dadd", "dmul", "dfma", "hadd", "hmul", "hfma"})
        metrics.emplace(opcode, opcode[0] == 'f' ? "100" : "0");
    std::string text =
        "{'batch': 8}\n==PROF== Connected\nID,Kernel Name,Metric Name,Metric Unit,Metric "
        "Value\n0,k,gpu__time_duration.sum,us,5\n0,k,dram__bytes.sum,byte,640\n";
    for (const auto& [name, value] : metrics) {
        const std::string metric =
            name == "pipe" ? "inst_executed_pipe_tensor"
            : name.starts_with("src")
                ? "ops_path_tensor_" + name
                : std::string("sass_thread_inst_executed_op_").append(name).append("_pred_on");
        text.append("0,k,sm__").append(metric).append(".sum,,").append(value).append("\n");
    }
    return Source::pasted(text);
}

TEST(Trace, TellsRecipesFromTypesScalesAndKernels) {
    const std::string operands = R"("Input Dims": [[16, 256], [256, 384])";
    const std::string fp8 = R"(], "Input type": ["c10::Float8_e4m3fn", "", "float", "float"])";
    const std::vector<std::pair<Source, std::string>> cases = {
        {traceOf("_int_mm", operands + "]"), "int8 quantize=none out=int32"},
        {traceOf("mm", operands + R"(], "Input type": ["float"])", "sm90_tf32"), "tf32"},
        {traceOf("_scaled_mm", operands + ", [16, 2], [2, 3]" + fp8), "fp8-block quantize=none"},
        {traceOf("_scaled_mm_v2", operands + ", [[16, 1]]" + fp8 +
                                      R"(, "Concrete Inputs": ["", "", "", "[1]", "", "", "[1]"])"),
         "fp8-rowwise quantize=none"}};
    for (const auto& [trace, recipe] : cases) {
        const Workload expected = parseWorkload("gemm m=16 n=384 k=256 recipe=" + recipe);
        EXPECT_EQ(caseKey(shapesOf(trace).workloads.at(0)), caseKey(expected));
        const Measurements read = imported(trace, {.words = {{"recipe", "fp16"}}});
        EXPECT_THAT(casesOf(read.runs.at(0)),
                    ElementsAre(caseKey(resolved(expected, recipeNamed("bf16")))));
        EXPECT_THAT(read.notes, Contains(HasSubstr("recipe=fp16 was not applied")));
    }
    const Source rowByTensor = traceOf("_scaled_mm", operands + ", [16, 1], [1, 1]" + fp8);
    EXPECT_THAT(importError(rowByTensor), HasSubstr("those of no recipe"));
    EXPECT_THAT(casesOf(imported(rowByTensor, {.words = {{"recipe", "fp8-rowwise"}}}).runs.at(0)),
                ElementsAre(HasSubstr("fp8-rowwise")));
}

TEST(Nsight, GivesALaunchFlopsOnlyIfAllItsWorkIsCounted) {
    using Metrics = std::map<std::string, std::string>;
    const std::vector<std::pair<Metrics, std::string>> lacking = {
        {{}, "tensor-core FLOPs"},
        {{{"pipe", "n/a"}, {"src_bf16_dst_fp32", "n/a"}}, "tensor-core FLOPs"},
        {{{"src_fp16_dst_fp32", "0"}}, "tensor-core FLOPs"},
        {{{"pipe", "3"}, {"hfma", "64"}}, "tensor-core FLOPs"},
        {{{"pipe", "0"}, {"hfma", "n/a"}}, "the FLOPs of hfma"}};
    for (const auto& [metrics, missing] : lacking) {
        const Measurements read = imported(launchWith(metrics));
        EXPECT_THAT(casesOf(read.runs.at(0)), ElementsAre(HasSubstr("flops=unknown bytes=640")));
        EXPECT_THAT(joinText(read.notes, "\n"),
                    testing::AllOf(HasSubstr(missing), HasSubstr("ncu --csv")));
    }
    const std::vector<std::pair<Metrics, double>> whole = {
        {{{"pipe", "0"}}, 400},
        {{{"pipe", "2"}, {"hfma", "64"}}, 656},
        {{{"pipe", "3"},
          {"hfma", "64"},
          {"src_fp16", "0"},
          {"src_bf16", "0"},
          {"src_tf32", "0"},
          {"src_int8", "0"},
          {"src_fp64", "0"}},
         656},
        {{{"src_fp16_dst_fp32", "600"}, {"src_fp16_sparsity_off", "600"}}, 1000}};
    for (const auto& [metrics, flops] : whole)
        EXPECT_EQ(std::get<KernelCost>(
                      imported(launchWith(metrics)).runs.at(0).results.at(0)->workload.shape)
                      .flops,
                  flops);
    EXPECT_THAT(
        casesOf(imported(launchWith(lacking.back().first), optionsWith("recipe=fp32")).runs.at(0)),
        ElementsAre(HasSubstr("flops=400 ")));
}

TEST(Trace, GivesARowForEachOperatorAndShape) {
    const Measurements read = imported(fixture("trace/current.json"));
    const rafter::Run& run = read.runs.at(0);
    EXPECT_EQ(run.info.deviceId, "h100-sxm");
    EXPECT_EQ(run.info.kind, RunKind::Imported);
    Lines cases = casesOf(run);
    cases.pop_back();
    EXPECT_EQ(
        cases,
        canonical(
            {"gemm m=8 n=64 k=32 bias=1 recipe=bf16", "gemm m=8 n=8 k=8 recipe=fp16",
             "conv batch=2 cin=4 cout=8 size=16x16 kernel=3 stride=2 pad=1 bias=1 recipe=tf32",
             "gemm m=16 n=32 k=128 recipe=fp8-rowwise quantize=none fast_accum=1 in=bf16 "
             "out=bf16"}));
    EXPECT_EQ(run.results[0]->workload.count, 3);
    EXPECT_DOUBLE_EQ(microsecondsOf(run, 0), 16); // of 10, 30, and 14 with a memset of 2
    EXPECT_DOUBLE_EQ(microsecondsOf(run, 1), 15); // without autocast's cast
    EXPECT_DOUBLE_EQ(microsecondsOf(run, 2), 24); // with the bias
    EXPECT_EQ(std::get<KernelCost>(run.results[4]->workload.shape).flops,
              2 * (2.0 * 2 * 14 * 14 * 8 * 4 * 9));
}

TEST(Trace, AccountsForTheWholeStepIdleTimeFirst) {
    const StepAccount step = imported(fixture("trace/current.json")).steps.at(0);
    const std::vector<double> seconds = {step.spanSeconds,    step.idleSeconds,
                                         step.productSeconds, step.otherKernelSeconds,
                                         step.copySeconds,    step.overlapSeconds};
    EXPECT_THAT(seconds, testing::Pointwise(testing::DoubleNear(1e-12),
                                            {1000e-6, 860e-6, 117e-6, 23e-6, 10e-6, 10e-6}));
    EXPECT_EQ(step.otherKernels.at(0).name, "softmax");
    EXPECT_THAT(describeStep(step).front(), HasSubstr("idle for 86%"));
}

TEST(Trace, SaysWhatAnOldOneLacksAndTakesItFromTheUser) {
    const Measurements bare = imported(fixture("trace/old.json"));
    EXPECT_THAT(casesOf(bare.runs.at(0)), ElementsAre("gemm m=8 n=4 k=16 batch=3 recipe=fp32"));
    EXPECT_THAT(bare.notes, ElementsAre(HasSubstr("no stride or padding"), HasSubstr("--device")));

    const std::string conv =
        "conv batch=2 cin=4 cout=8 size=16x16 kernel=3 stride=2 pad=1 layout=nchw recipe=fp32";
    for (const ImportOptions& options : {ImportOptions{.words = splitWords("stride=2 pad=1").words},
                                         ImportOptions{.knownLayers = parseWorkloads(conv)}}) {
        const rafter::Run run = imported(fixture("trace/old.json"), options).runs.at(0);
        EXPECT_EQ(casesOf(run), canonical({casesOf(bare.runs[0])[0], conv, conv + " pass=dgrad",
                                           conv + " pass=wgrad"}));
        EXPECT_DOUBLE_EQ(microsecondsOf(run, 3), 17);
    }
    const ImportOptions twoStrides{
        .knownLayers = parseWorkloads("conv cin=4 cout=8 size=16x16 kernel=3 stride=1,2")};
    EXPECT_EQ(imported(fixture("trace/old.json"), twoStrides).runs.at(0).results.size(), 1);
}

TEST(Trace, TakesHostTimesOnlyForAProcessor) {
    const Source trace = Source::pasted(
        R"([{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "ts": 5, "dur": 7, "bandwidth": inf,
        "path": "C:\\Work", "args": {"Input Dims": [[2, 3], [3, 4]], "Input type": ["float", "float"]}}])");
    EXPECT_THAT(importError(trace), HasSubstr("no GPU events"));
    EXPECT_DOUBLE_EQ(
        microsecondsOf(imported(trace, {Device{.id = "cpu", .architecture = "cpu"}}).runs.at(0), 0),
        7);
    EXPECT_EQ(
        imported(trace, {.fallbackDevice = Device{.id = "cpu", .architecture = "cpu"}}).runs.size(),
        1);
    EXPECT_EQ(caseKey(shapesOf(trace).workloads.at(0)), "gemm m=2 n=4 k=3 recipe=fp32");
}

TEST(Trace, StreamsGzipWithProgressAndCancel) {
    const std::string text =
        std::string(300'000, ' ') + readFile(fixture("trace/current.json").path);
    const ScratchDirectory folder;
    gzFile file = gzopen((folder / "trace").c_str(), "wb0");
    gzwrite(file, text.data(), text.size());
    gzclose(file);
    std::vector<double> fractions;
    const auto read = [&](const Progress& progress) {
        return readMeasurements(Source::file(folder / "trace"), Catalogue::builtIn(), {}, progress);
    };
    EXPECT_EQ(
        read([&](double fraction) { fractions.push_back(fraction); }).runs.at(0).results.size(), 5);
    EXPECT_TRUE(std::ranges::is_sorted(fractions) && fractions.front() < 0.5 &&
                fractions.back() == 1);
    EXPECT_THROW(read([](double) { throw Cancelled(); }), Cancelled);
    EXPECT_THAT(importError(Source::file(
                    folder.write("cut", readFile(folder / "trace").substr(0, 302'000)))),
                HasSubstr("gzip file that is cut off"));
    EXPECT_THAT(importError(Source::pasted(text.substr(0, 302'000))), HasSubstr("is cut off"));
}

// The expected values are TraceLens's.
TEST(Trace, PublicTracesMatchAnIndependentReading) {
    const auto folder = publicPath("traces");
    if (!folder)
        GTEST_SKIP() << "RAFTER_PUBLIC_DATA is not set";
    using Expected = std::vector<std::tuple<GemmView, std::int64_t, double>>;
    const std::map<std::string, Expected> traces = {{"h100_bert_small",
                                                     {{{1, 141, 512, 512}, 17, 5.792},
                                                      {{1, 141, 2048, 512}, 4, 6.0956},
                                                      {{1, 141, 512, 2048}, 4, 8.2246},
                                                      {{1, 141, 30522, 512}, 1, 41.28}}},
                                                    {"h100_vit",
                                                     {{{1, 784, 768, 768}, 1, 129.6},
                                                      {{1, 788, 768, 768}, 48, 8.2561},
                                                      {{1, 788, 3072, 768}, 12, 13.8875},
                                                      {{1, 788, 768, 3072}, 12, 13.4879},
                                                      {{1, 4, 768, 768}, 1, 6.8789}}}};
    for (const auto& [name, rows] : traces) {
        const Measurements read = imported(Source::file(*folder / (name + ".json.gz")));
        const rafter::Run& run = read.runs.at(0);
        ASSERT_EQ(run.results.size(), rows.size() + 1); // attention comes last
        for (std::size_t index = 0; index < rows.size(); ++index) {
            const auto& [view, count, microseconds] = rows[index];
            EXPECT_EQ(gemmView(run.results[index]->workload), view);
            EXPECT_EQ(run.results[index]->workload.count, count);
            EXPECT_NEAR(microsecondsOf(run, index), microseconds, 0.002);
        }
        EXPECT_GT(read.steps.at(0).idleSeconds, read.steps[0].spanSeconds / 2);
    }
}

TEST(Nsight, ReadsTheLongForm) {
    const Measurements read = imported(fixture("nsight/long.csv"));
    ASSERT_EQ(read.runs.at(0).results.size(), 2);
    EXPECT_EQ(std::get<KernelCost>(read.runs[0].results[1]->workload.shape),
              (KernelCost{0, 4096, false}));
    const Result& result = *read.runs[0].results[0];
    EXPECT_EQ(result.workload.name, "tiny_gemm<float>");
    EXPECT_EQ(std::get<KernelCost>(result.workload.shape), (KernelCost{66'000, 2012}));
    EXPECT_DOUBLE_EQ(microsecondsOf(read.runs[0], 0), 15);
    EXPECT_EQ(result.figures, (std::map<std::string, double>{{figure::l1Bytes, 250'000},
                                                             {figure::l2Bytes, 32'000}}));
    EXPECT_THAT(read.notes,
                ElementsAre(HasSubstr("names no device"),
                            HasSubstr("(ID 1 mystery): no metric gives tensor-core FLOPs"),
                            HasSubstr("ncu --csv --metrics")));
}

TEST(Nsight, ReadsTheRawFormAndCountsTensorWorkOnce) {
    const rafter::Run run = imported(fixture("nsight/raw.csv")).runs.at(0);
    EXPECT_EQ(run.info.deviceId, "h100-sxm");
    EXPECT_EQ(run.results.at(0)->workload.recipe->name, "bf16");
    EXPECT_EQ(std::get<KernelCost>(run.results[0]->workload.shape).flops, 5e10);
    EXPECT_DOUBLE_EQ(std::get<KernelCost>(run.results[0]->workload.shape).bytes, 1e8);
    EXPECT_DOUBLE_EQ(std::get<KernelCost>(run.results.at(1)->workload.shape).flops,
                     2 * 100 * 20'000);
}

TEST(Nsight, PlotsNothingWithoutTheMetrics) {
    const std::string header = "ID,Kernel Name,gpu__time_duration.sum,dram__bytes.sum\n";
    const std::string message = importError(Source::pasted(header + ",,us,byte\n0,k,5,n/a\n"));
    EXPECT_THAT(message, HasSubstr("no metric gives DRAM traffic"));
    EXPECT_THAT(message, HasSubstr("ncu --csv --metrics"));
    EXPECT_THAT(importError(Source::pasted(header + "0,k,5,640\n")), HasSubstr("gives no units"));
    EXPECT_THAT(importError(Source::pasted("==PROF== Connected\n  Duration us 5\n")),
                HasSubstr("no CSV table"));
}

TEST(Nsight, PublicExportsLoadOrExplain) {
    const auto folder = publicPath("ncu");
    if (!folder)
        GTEST_SKIP() << "RAFTER_PUBLIC_DATA is not set";
    const auto first = [&](const char* name) {
        return *imported(Source::file(*folder / name)).runs.at(0).results.at(0);
    };
    EXPECT_EQ(std::get<KernelCost>(first("long_bf16_tensor_gemm_sm120.csv").workload.shape),
              (KernelCost{12'532'580'352, 17.5e6}));
    EXPECT_EQ(std::get<KernelCost>(first("long_nersc_gpp_sm89.csv").workload.shape).flops,
              2'012'894'935'052);
    EXPECT_NEAR(first("long_nersc_gpp_sm89.csv").timing->medianSeconds, 22.765, 1e-3);
    EXPECT_DOUBLE_EQ(first("pivoted_not_native.csv").timing->medianSeconds, 11'744e-9);
    EXPECT_EQ(std::ranges::count_if(
                  imported(Source::file(*folder / "long_bert_torch.csv")).runs.at(0).results,
                  [](const auto& result) { return !result->workload.hasUnknownFlops(); }),
              23);
    EXPECT_TRUE(first("long_windows_bom_rtx5070.csv").workload.hasUnknownFlops());
}

TEST(Nsight, CountsBlackwellsTwinCountersOnce) {
    EXPECT_THAT(timedCasesOf(imported(fixture("nsight/blackwell-realtime-twins.csv"))),
                ElementsAre("kernel flops=137438953472 bytes=100000000 recipe=bf16: 100 us"));
    EXPECT_THAT(casesOf(imported(launchWith({{"src_bf16_dst_fp32_realtime", "600"}})).runs.at(0)),
                ElementsAre(HasSubstr("flops=1000 ")));
}

TEST(Nsight, CountsTensorInstructionsOnlyOnVolta) {
    const auto flopsOn = [](const std::string& capability, const ImportOptions& options = {}) {
        const std::string text = "ID,Kernel Name,CC,gpu__time_duration.sum,dram__bytes.sum,"
                                 "sm__inst_executed_pipe_tensor.sum\n,,,ms,Gbyte,inst\n0,k," +
                                 capability + ",170,40,33554432000\n";
        return std::get<KernelCost>(
            imported(Source::pasted(text), options).runs.at(0).results.at(0)->workload.shape);
    };
    const KernelCost volta{2.0 * 20480 * 20480 * 20480, 40e9};
    EXPECT_EQ(flopsOn("7.0"), volta);
    EXPECT_EQ(flopsOn("", {Device{.id = "v100", .architecture = "7.0"}}), volta);
    EXPECT_FALSE(flopsOn("7.5").flopsAreKnown);
    EXPECT_FALSE(flopsOn("").flopsAreKnown);
}

// Hardware pads an 8×8×8 product to a whole tile, and its counters then show 64 times the work.
TEST(CountedFlops, AreNeverShownAsUsefulOnes) {
    const Result traced = *imported(fixture("trace/current.json")).runs.at(0).results.at(1);
    EXPECT_EQ(totalFlops(expandStages(traced.workload)), 1024);
    EXPECT_NEAR(1024 / traced.timing->medianSeconds, 0.068e9, 0.001e9);
    const Result counted = *imported(fixture("nsight/long.csv")).runs.at(0).results.at(0);
    EXPECT_EQ(counted.workload.op(), Operation::Kernel);
    EXPECT_NEAR(std::get<KernelCost>(counted.workload.shape).flops / counted.timing->medianSeconds,
                4.4e9, 0.001e9);
    EXPECT_THAT(counted.message, HasSubstr("Counted by the hardware"));
}

TEST(KernelNames, AreCutBetweenCharacters) {
    const std::string start(58, 'a');
    EXPECT_EQ(shortKernelName(start + "卷积卷积"), start + "…");
}

} // namespace
} // namespace rafter::test
