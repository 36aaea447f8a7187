#include "core/analysis/rows.h"
#include "core/io/write/row_table.h"
#include "core/protocol/messages.h"
#include "core/protocol/result_json.h"
#include "core/session/imports.h"
#include "core/session/session.h"
#include "tests/read/reading.h"

#include <sstream>

namespace rafter::test {
namespace {

double pastedMicroseconds(const std::string& text, const ImportOptions& options = {}) {
    return microsecondsOf(imported(Source::pasted(text), options).runs.at(0), 0);
}

Result resultNamed(const std::string& words, double seconds) {
    return {.workload = parseResolved(words),
            .timing = Timing{seconds, 0.25, 30},
            .provider = "cuBLASLt",
            .kernel = "@kernel, \"one\"",
            .sqnrDb = 40.5};
}

std::string jobOutput() {
    const Hello hello{.worker = "rafter-cuda",
                      .version = "0.1.0",
                      .devices = {{.id = "gpu", .name = "NVIDIA H200", .architecture = "9.0"}}};
    const Roof roof{"dram", RoofKind::Memory, 4e12, RoofOrigin::Measured};
    const std::string second =
        encode(Reply{3, MeasureReply{resultNamed("gemm m=2 n=8 k=8 recipe=bf16", 1)}});
    return "srun: job 7 queued\n0: " + encode(Reply{0, hello}) + "\n" +
           encode(Reply{1, RoofsReply{{roof}}}) + "\nwarning {\"a\": 1}\n" +
           encode(Reply{
               2, MeasureReply{resultNamed("gemm m=1 n=8 k=8 recipe=bf16 name=\"=a, b\"", 0.5)}}) +
           "\n" + second.substr(0, 60);
}

TEST(Timings, TakeTheirUnitFromWhereverItIs) {
    for (const char* text :
         {"m,n,k,time_us\n1,1,1,1500", "m,n,k,Latency (ms)\n1,1,1,1.5", "m,n,k,time\n1,1,1,1.5 ms",
          "m,n,k,time,unit\n1,1,1,0.0015,s", "m,n,k,duration\n,,,[ns]\n1,1,1,\"1,500,000\"",
          "m;n;k;Time [\xB5s]\n1;1;1;1.500,0", "flops,bytes,min_ms,median_ms,max_ms\n1e9,8,1,1.5,2",
          "m,n,k,time/s\n1,1,1,0.0015", "m,n,k,time_s,time per call (us)\n1,1,1,9,1500",
          "m,n,k,elapsed_s,avg_ms\n1,1,1,9,1.5", "   M  N  K  Triton (ms)\n0  1  1  1  1.5",
          "workload\tms\ngemm m=1 n=1 k=1\t1.500", R"({"m": 1, "n": 1, "k": 1, "timeMs": 1.5})"})
        EXPECT_DOUBLE_EQ(pastedMicroseconds(text), 1500) << text;
    EXPECT_DOUBLE_EQ(pastedMicroseconds("m,n,k,time\n1,1,1,2", {.timeUnit = "ms"}), 2000);
}

TEST(Timings, AreNeverGuessed) {
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"m,n,k,time\n1,1,1,2", "has no unit"},
        {"m,n,k\n1,1,1", "no times"},
        {"m,n,k,ms per token,GB/s\n1,1,1,2,3", "no times"},
        {R"({"id":2,"type":"measure","workload":"gemm m=8 n=8 k=8"})", "is a job"},
        {"m,n,k,time_us\n1,1,1,-2", "line 2: The time '-2'"},
        {"m\tn\tk\ttime_us\n1\t1\t1\t1,500", "ambiguous"},
        {"m,n,k,time_us\n1..4,1,1,2", "lists several"},
        {"m,n,k,time_us\n1,1,1,n/a", "no row with a time"},
        {"m,n,k,time\n1,1,1,2 cycles", "not a unit of time"}};
    for (const auto& [text, cause] : cases)
        EXPECT_THAT(importError(Source::pasted(text)), HasSubstr(cause)) << text;
}

TEST(Timings, KeepWhatTheirRowsAndHeadingsState) {
    struct Case {
        const char *table, *words;
        Lines rows; // provider, recipe and pass
        const char* note = "";
    };
    const char* mixed = "m,n,k,dtype,us\n1,1,1,bf16,2\n1,1,1,fp8,1\n1,1,1,,1";
    const std::vector<Case> cases = {
        {mixed,
         "recipe=fp8-tensorwise",
         {"imported bf16 inference", "imported fp8-tensorwise inference",
          "imported fp8-tensorwise inference"},
         "not applied to 1 measured row"},
        {mixed,
         "recipe=fp16 pass=dgrad",
         {"imported bf16 dgrad", "imported fp8-rowwise dgrad", "imported fp16 dgrad"},
         "not applied to 2 measured rows"},
        {"m,n,k,bf16_ms,te_fp8_block_ms\n1,1,1,2,1",
         "",
         {"imported bf16 inference", "te fp8-block inference"}},
        {"m,n,k,provider,fwd_ms,wgrad_ms,bwd_ms\n1,1,1,torch,1,1,2",
         "",
         {"torch bf16 inference", "torch bf16 wgrad"},
         "A backward time"},
        {"m,n,k,a_ms,a_var_ms,a_p20_ms,warmup_ms\n1,1,1,2,1,1,9",
         "",
         {"a bf16 inference"},
         "'a_var_ms', 'a_p20_ms', 'warmup_ms'"}};
    for (const Case& one : cases) {
        const Measurements read =
            imported(Source::pasted(one.table), {.words = splitWords(one.words).words});
        Lines rows(read.runs.at(0).results.size());
        std::ranges::transform(read.runs[0].results, rows.begin(), [](const auto& result) {
            return joinText(
                {result->provider, result->workload.recipe->name, nameOf(result->workload.pass)},
                " ");
        });
        EXPECT_EQ(rows, one.rows) << one.table;
        EXPECT_THAT(read.notes, Contains(HasSubstr(one.note))) << one.table;
    }
    EXPECT_THAT(importError(Source::pasted(mixed), {.words = {{"layout", "nchw"}}}),
                HasSubstr("no word 'layout'"));
}

TEST(Timings, FallBackOnlyWhereTheyNameNoDevice) {
    const Source table = Source::pasted(
        "device,m,n,k,us\ncuda:0,1,1,1,2\ncuda:1,1,1,1,2\nT4,1,1,1,2\nLaptop GPU,1,1,1,2");
    const Measurements read = imported(table, {.fallbackDevice = Catalogue::builtIn().get("b200")});
    Lines ids(read.runs.size());
    std::ranges::transform(read.runs, ids.begin(),
                           [](const auto& run) { return run.info.deviceId; });
    EXPECT_THAT(ids, ElementsAre("b200", "b200", "t4", ""));
}

TEST(Timings, MayHaveAColumnForEachProvider) {
    const Measurements read = imported(fixture("table/timings.csv"));
    const rafter::Run& run = read.runs.at(0);
    EXPECT_EQ(run.info.deviceId, "h200-sxm");
    ASSERT_EQ(run.results.size(), 3);
    EXPECT_EQ(run.results[1]->provider, "cuBLAS");
    EXPECT_EQ(toWords(run.results[1]->workload), "gemm m=4096 n=4096 k=4096 recipe=bf16");
    EXPECT_DOUBLE_EQ(microsecondsOf(run, 0), 250);
    EXPECT_DOUBLE_EQ(microsecondsOf(run, 1), 1190.5);
    EXPECT_THAT(read.notes, ElementsAre(HasSubstr("line 5")));
}

TEST(Timings, OfDifferentDevicesNeverShareARun) {
    const Source table = Source::pasted(
        "gpu,dtype,m,n,k,time_us\nT4,fp16,1,1,1,2\nH100,nvfp4,1,1,1,3\nB200,int4_wo,1,1,1,4");
    const Measurements read = imported(table, {Catalogue::builtIn().get("t4")});
    ASSERT_EQ(read.runs.size(), 3);
    EXPECT_EQ(read.runs[1].info.deviceId, ""); // there are three kinds of H100
    EXPECT_EQ(read.runs[1].results.at(0)->workload.quantize, QuantizeMode::Static);
    EXPECT_EQ(read.runs[2].info.deviceId, "b200");
    EXPECT_EQ(read.runs[2].results.at(0)->workload.recipe->name, "w4a16");
}

TEST(WorkerLines, SurviveNoiseAndBeingCutOff) {
    const Measurements read = imported(Source::pasted(jobOutput()));
    const rafter::Run& run = read.runs.at(0);
    EXPECT_EQ(run.info.kind, RunKind::Measured);
    EXPECT_EQ(run.info.deviceId, "h200-sxm");
    EXPECT_EQ(run.info.conditions.at("cache"), "cold");
    ASSERT_EQ(run.results.size(), 1);
    EXPECT_EQ(*run.results[0], resultNamed("gemm m=1 n=8 k=8 recipe=bf16 name=\"=a, b\"", 0.5));
    EXPECT_NE(findRoof(read.devices.at(0), "dram", RoofOrigin::Measured), nullptr);
    EXPECT_THAT(read.notes, ElementsAre(HasSubstr("(line 6): it is cut off")));
}

TEST(SavedResults, ComeBackAsTheyWere) {
    const Measurements job = imported(Source::pasted(jobOutput()));
    const std::vector<Row> rows = runRows(job.runs.at(0), &job.devices.at(0));
    for (const OutputFormat format : {OutputFormat::Json, OutputFormat::Csv}) {
        std::ostringstream saved;
        writeTable(saved, rowTable(rows, format), format);
        const Measurements read = imported(Source::pasted(saved.str()));
        EXPECT_EQ(read.runs.at(0).info.kind, RunKind::Measured);
        EXPECT_EQ(read.runs[0].info.conditions.at("cache"), "cold");
        Result expected = *job.runs[0].results[0];
        if (format == OutputFormat::Json)
            expected.stages = {{"gemm", 0.5}}; // an only stage is printed with the whole time
        EXPECT_EQ(*read.runs[0].results.at(0), expected);
        EXPECT_EQ(read.devices.at(0), format == OutputFormat::Json
                                          ? job.devices[0]
                                          : Catalogue::builtIn().get("h200-sxm"));
        EXPECT_THAT(pastedWords(saved.str()), ElementsAre(toWords(job.workloads.at(0))));
    }
}

TEST(AddToSession, KeepsAnotherMachinesDeviceApart) {
    Session session = Session::untitled(test::recoveryFolder());
    session.showDevice({.id = "cpu", .name = "A laptop", .architecture = "cpu"});
    addToSession(session, imported(fixture("results/measured.json")));
    EXPECT_EQ(session.data().devices.at(0).name, "A laptop");
    EXPECT_EQ(session.data().runs.at(0).info.deviceId, "cpu-2");
    EXPECT_EQ(session.data().entries.size(), session.data().runs[0].results.size());
}

TEST(ImportCommand, ComparesTimingsWithTheSessionsMeasurements) {
    const ScratchDirectory folder;
    const std::string session = folder / "work.rafter";
    EXPECT_EQ(runRafter({"import", folder.write("job.out", jobOutput()), "--session", session})
                  .exitStatus,
              0);
    const Finished compared =
        runRafter({"import", folder.write("mine.csv", "m,n,k,time_s\n1,8,8,1\n"), "--device",
                   "h200-sxm", "--provider", "Triton", "--session", session});
    EXPECT_THAT(compared.out, HasSubstr("Triton"));
    EXPECT_THAT(compared.out, HasSubstr("2.00× measured"));
    const Finished refused = runRafter(
        {"import", fixture("config/llama.json").path, "--session", folder / "new.rafter"});
    EXPECT_EQ(refused.exitStatus, 2);
    EXPECT_THAT(refused.err, HasSubstr("rafter predict --from"));
    EXPECT_FALSE(exists(folder / "new.rafter"));
}

TEST(ImportCommand, SaysIdleTimeFirstAndReadsStandardInput) {
    const std::string trace = readFile(fixture("trace/current.json").path);
    EXPECT_THAT(runProgram({programPath("rafter"), "import", "-"}, trace).out,
                testing::StartsWith("The GPU (NVIDIA H100 80GB HBM3) is idle for 86%"));
    EXPECT_THAT(
        runProgram({programPath("rafter"), "import", "-", "--step", "--format", "csv"}, trace).out,
        HasSubstr("kernel,softmax,1,20"));
}

} // namespace
} // namespace rafter::test
