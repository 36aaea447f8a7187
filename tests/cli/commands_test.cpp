#include "tests/cli/programs.h"

namespace rafter::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Commands, PredictGivesOneObjectForEachWorkloadAndDevice) {
    const auto rows = jsonFrom({"predict", "gemm", "m=4096", "n=4096", "k=4096",
                                "recipe=bf16,fp8-rowwise", "name=a b", "--device", "h100-sxm,t4"});
    EXPECT_THAT(column(rows, "device"), ElementsAre("h100-sxm", "t4", "h100-sxm", "t4"));
    EXPECT_THAT(column(rows, "status"), ElementsAre("ok", "unsupported", "ok", "unsupported"));
    EXPECT_NEAR(rows[0]["bound_us"].get<double>(), 138.9, 0.05);
    for (const char* field : {"name",
                              "workload",
                              "op",
                              "recipe",
                              "device",
                              "count",
                              "batch",
                              "m",
                              "n",
                              "k",
                              "stages",
                              "flops",
                              "bytes",
                              "intensity",
                              "bound_us",
                              "limit",
                              "estimate_us",
                              "estimate_low_us",
                              "estimate_high_us",
                              "basis",
                              "speedup",
                              "speedup_low",
                              "speedup_high",
                              "verdict",
                              "time_us",
                              "spread",
                              "samples",
                              "provider",
                              "kernel",
                              "sqnr_db",
                              "status",
                              "message"})
        EXPECT_TRUE(rows[0].contains(field)) << field;
    EXPECT_EQ(jsonFrom({"predict", rows[2]["workload"], "--device", "h100-sxm"})[0], rows[2]);
}

TEST(Commands, BadUsageExitsWithTwoAndSaysWhy) {
    const std::vector<std::pair<Command, const char*>> cases = {
        {{"predcit"}, "Did you mean 'predict'?"},
        {{"predict", "gemm m=1 n=1 k=1"}, "needs --device"},
        {{"predict", "gemm m=1 n=1 k=1", "--device", "h100"}, "Did you mean 'h100-sxm'?"},
        {{"predict", "--suite", "resnet5", "--device", "l4"}, "Did you mean 'resnet50'?"},
        {{"predict", "--from", "/no/such.csv", "--device", "l4"}, "/no/such.csv"},
        {{"devices", "--format", "jsno"}, "Did you mean 'json'?"},
        {{"measure", "gemm m=1 n=1 k=1", "--on", "gpu"}, "use cpu, cuda or cuda:N"},
        {{"measure", "gemm m=1 n=1 k=1", "--resume"}, "--session"},
        {{"measure", "gemm m=1 n=1 k=1", "--trace", "/no/such/trace.json"}, "Cannot write"},
        {{"show", dataPath("reference/conv_flops.csv").string()}, "not a Rafter session"},
    };
    for (const auto& [arguments, cause] : cases) {
        const Finished finished = runRafter(arguments);
        EXPECT_EQ(finished.exitStatus, 2) << cause;
        EXPECT_THAT(finished.err, HasSubstr(cause));
        EXPECT_EQ(finished.out, "");
    }
}

TEST(Commands, DemoMeasuresSavesAndPlotsWhenIdle) {
    const ScratchDirectory folder;
    const auto rows = jsonFrom({"demo", "--on", "cpu", "-o", (folder / "new").string()});
    ASSERT_GT(rows.size(), 10);
    EXPECT_THAT(column(rows, "status"), testing::Each("ok"));

    EXPECT_THAT(readFile(folder / "new/demo.png"), testing::StartsWith("\x89PNG"));
    EXPECT_EQ(column(jsonFrom({"show", (folder / "new/demo.rafter").string()}), "time_us"),
              column(rows, "time_us"));
    if (wasBusy(rows))
        GTEST_SKIP() << "other programs held the cores";
    for (const auto& row : rows) {
        if (row["recipe"] == "int8") {
            EXPECT_EQ(row["speedup_from"], "measurement") << row.dump();
        }
    }
    EXPECT_GT(jsonFrom({"predict", "gemm m=64 n=64 k=64", "--device", "cpu"})[0]["bound_us"]
                  .get<double>(),
              0);
}

TEST(Commands, AnUnsupportedRowHasItsAccuracyAndAHugeOneIsRefused) {
    const ScratchDirectory folder;
    const Command worker = {"--worker", filteredWorker(folder)};
    const auto rows = jsonFrom(quickly("gemm m=64 n=64 k=256 recipe=mxfp8,nvfp4") + worker);
    EXPECT_THAT(column(rows, "status"), testing::Each("unsupported"));
    EXPECT_GT(rows[0]["sqnr_db"].get<double>(), rows[1]["sqnr_db"].get<double>() + 6);
    EXPECT_THAT(runRafter(quickly("gemm m=4000000 n=4000000 k=4096") + worker).out,
                HasSubstr("memory"));
}

TEST(Commands, ATraceHoldsStagesUnderTheirWorkload) {
    const ScratchDirectory folder;
    jsonFrom(quickly("gemm m=64 n=64 k=64 recipe=int8") +
             Command{"--worker", filteredWorker(folder), "--trace", (folder / "t.json").string()});
    const auto events = nlohmann::json::parse(readFile(folder / "t.json")).at("traceEvents");
    EXPECT_EQ(events.at(1)["cat"], "workload");
    EXPECT_EQ(events.at(2)["name"], "quantize");
    EXPECT_LE(events[2]["ts"].get<double>() + events[2]["dur"].get<double>(),
              events[1]["ts"].get<double>() + events[1]["dur"].get<double>());
}

TEST(Commands, AJobRunsAloneAndItsOutputImportsWhenIdle) {
    const ScratchDirectory folder;
    const Finished job = runRafter(
        {"job", "gemm m=8,16 n=64 k=64 recipe=int8", "--on", "cpu", "--deadline", "0.002"});
    const Finished worker = runProgram({programPath("rafter-cpu").string()}, job.out);
    const auto rows =
        jsonFrom({"import", folder.write("slurm-7.out", "Job 7 started\n" + worker.out).string()});
    ASSERT_THAT(column(rows, "m"), ElementsAre("8", "16"));
    EXPECT_GT(rows[0]["sqnr_db"].get<double>(), 20);
    if (wasBusy(rows))
        GTEST_SKIP() << "other programs held the cores";
    EXPECT_GT(rows[0]["percent_of_roof"].get<double>(), 0);
}

TEST(Commands, CompareFailsOnlyAboveTheThreshold) {
    const ScratchDirectory folder;
    const auto saved = [&](const std::string& name, int m, int microseconds) {
        const nlohmann::json row = {{"workload", "gemm n=8 k=8 recipe=bf16 m=" + std::to_string(m)},
                                    {"op", "gemm"},
                                    {"device", "l4"},
                                    {"status", "ok"},
                                    {"bound_us", 1},
                                    {"time_us", microseconds},
                                    {"spread", 0.01},
                                    {"samples", 20},
                                    {"origin", "measured"}};
        return folder.write(name, nlohmann::json::array({row}).dump()).string();
    };
    const Command compare = {"compare", saved("a.json", 8, 100), saved("b.json", 8, 110),
                             "--fail-above"};
    EXPECT_EQ(runRafter(compare + Command{"5%"}).exitStatus, 1);
    EXPECT_EQ(runRafter(compare + Command{"15%"}).exitStatus, 0);
    EXPECT_EQ(runRafter({"compare", compare[1], saved("c.json", 9, 100), "--fail-above", "5%"})
                  .exitStatus,
              2);
}

TEST(Commands, CompletionOffersCommandsFlagsAndWords) {
    const auto completed = [](const std::string& words) {
        return runProgram({"bash", "-c",
                           "source <(rafter completion); COMP_WORDS=(rafter " + words +
                               "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _rafter; echo -n "
                               "\"${COMPREPLY[*]}\""})
            .out;
    };
    EXPECT_EQ(completed("pre"), "predict");
    EXPECT_EQ(completed("predict --device h100-p"), "h100-pcie");
    EXPECT_EQ(completed("measure gemm rec"), "recipe=");
    EXPECT_EQ(completed("measure gemm recipe = nv"), "nvfp4");
}

TEST(Commands, DoctorNamesWhatItFound) {
    const Finished finished = runRafter({"doctor"});
    EXPECT_EQ(finished.exitStatus, 0);
    EXPECT_THAT(finished.out, testing::ContainsRegex("rafter-cpu +ok"));
    EXPECT_THAT(finished.out, HasSubstr("rafter-cuda"));
}

} // namespace
} // namespace rafter::test
