// What the command line concludes from times. All times here are made up.
#include "core/base/names.h"
#include "core/base/text.h"
#include "core/base/text_fitting.h"
#include "tests/cli/programs.h"

#include <set>

namespace rafter::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Conclusions : public testing::Test {
protected:
    std::string table(const std::string& text) {
        return m_folder.write(std::to_string(++m_fileCount) + ".csv", text);
    }

    nlohmann::json imported(const std::string& text, const std::string& device = "h100-sxm") {
        return jsonFrom({"import", table(text), "--device", device});
    }

    // The exit status and then the verdicts.
    Names gate(const std::string& before, const std::string& after, const Command& more = {}) {
        const Finished finished = runRafter(Command{"compare", table(before), table(after),
                                                    "--fail-above", "5%", "--format", "json"} +
                                            more);
        Names outcome = column(nlohmann::json::parse(finished.out), "verdict");
        std::ranges::sort(outcome);
        outcome.insert(outcome.begin(), std::to_string(finished.exitStatus));
        return outcome;
    }

    // Logs each request, and answers with the fields that the shell code leaves in $fields.
    std::string workerThat(const std::string& setsFields) const {
        return script(m_folder, "mock", R"(
echo '{"type":"hello","protocol":1,"worker":"mock","devices":[{"id":"gpu","name":"NVIDIA L4","architecture":"8.9"}]}'
while read -r line; do
  words=${line##*'"workload":"'}; words=${words%%'"'*}
  case $line in *'"type":"roofs"'*) echo "${line%%,*},\"type\":\"roofs\",\"roofs\":[]}"; continue ;; esac
  echo "$words" >> "$0.log"
  )" + setsFields + R"(
  echo "${line%%,*},\"type\":\"result\",\"result\":{\"workload\":\"$words\",\"spread\":0.01,$fields}}"
done)");
    }

    nlohmann::json measure(const std::string& recipes, const std::string& setsFields,
                           const Command& more = {}) const {
        m_folder.write("mock.log", "");
        return jsonFrom(Command{"measure", "gemm m=64 n=64 k=64 recipe=" + recipes, "--worker",
                                workerThat(setsFields), "--session", m_session} +
                        more);
    }

    // The first letter of each request's recipe.
    std::string requests() const {
        std::string letters;
        const std::string log = readFile(m_folder / "mock.log");
        for (std::size_t at = log.find("recipe="); at != std::string::npos;
             at = log.find("recipe=", at + 1))
            letters += log[at + 7];
        return letters;
    }

    ScratchDirectory m_folder;
    std::string m_session = m_folder / "work.rafter";
    int m_fileCount = 0;
};

constexpr const char* int8TakesHalf =
    R"(case $words in *int8*) fields='"time_us":50' ;; *) fields='"time_us":100' ;; esac)";

TEST_F(Conclusions, TheBaselineIsTheQuickestInAnyOrder) {
    const std::string heading = "m,n,k,dtype,provider,time_us\n4096,4096,4096,fp8,mine,200\n";
    const std::string quick = "4096,4096,4096,bf16,quick,180\n";
    const std::string slow = "4096,4096,4096,bf16,slow,900\n";
    for (const std::string& rows : {quick + slow, slow + quick}) {
        const nlohmann::json fp8 = imported(heading + rows).at(0);
        EXPECT_DOUBLE_EQ(fp8["speedup"], 0.9);
        EXPECT_EQ(fp8["speedup_against"], "bf16 by quick");
        const Command advise = {"advise", "--from", table(heading + rows), "--device", "h100-sxm"};
        const nlohmann::json layers = jsonFrom(advise + Command{"--part", "layers"});
        EXPECT_THAT(column(layers, "recipe"), ElementsAre("bf16"));
        EXPECT_DOUBLE_EQ(layers[0]["baseline_us"], 180);
        EXPECT_THAT(column(jsonFrom(advise), "provider"), ElementsAre("mine", "quick"));
    }
}

TEST_F(Conclusions, ARecipeInAHeadingIsNoBaseline) {
    const nlohmann::json rows = imported("M,N,K,LibBF16_ms,OurFP8Rowwise_ms,OurNVFP4Groupwise_ms,"
                                         "OurMXFP8Groupwise_ms,OurBF16Int4Groupwise_ms\n"
                                         "8192,8192,8192,0.8,0.4,0.2,0.5,1.0\n",
                                         "b200");
    EXPECT_THAT(column(rows, "recipe"),
                ElementsAre("bf16", "fp8-rowwise", "nvfp4", "mxfp8", "w4a16"));
    EXPECT_DOUBLE_EQ(rows[1]["speedup"], 2);
}

TEST_F(Conclusions, ATimeIsNeverStoodInForByItsEstimate) {
    const nlohmann::json rows = imported("m,n,k,fp16_us,fp8_us\n2048,8192,8192,300,330\n");
    EXPECT_DOUBLE_EQ(rows[1]["speedup"], 300.0 / 330);
    EXPECT_EQ(rows[1]["speedup_against"], "fp16");
    EXPECT_EQ(imported("m,n,k,int8_ms\n8192,8192,4096,134\n").at(0)["speedup"], nullptr);
}

TEST_F(Conclusions, ComparedCasesAreTimedInTurns) {
    EXPECT_THAT(column(measure("bf16,int8", int8TakesHalf), "speedup"), ElementsAre("1", "2"));
    EXPECT_EQ(requests(), "bibibi");
}

TEST_F(Conclusions, AMissingBaselineIsTimedOnceAndGetsNoRow) {
    EXPECT_THAT(column(measure("int8", int8TakesHalf), "speedup"), ElementsAre("2"));
    EXPECT_EQ(requests(), "ibibib");
    EXPECT_THAT(column(measure("int8", int8TakesHalf), "speedup"), ElementsAre("2"));
    EXPECT_EQ(requests(), "iii");
    EXPECT_THAT(column(jsonFrom({"show", m_session}), "speedup"), ElementsAre("2"));
}

TEST_F(Conclusions, AnOldBaselineDoesNotCountOnceTheMachineHasChanged) {
    const auto machineAt = [](const std::string& microseconds, const std::string& rate) {
        return R"(fields='"time_us":)" + microseconds + R"(,"figures":{"probe_flops_per_second":)" +
               rate + "}'";
    };
    measure("int8", machineAt("300", "1e10"));
    EXPECT_THAT(column(measure("int8", machineAt("100", "3e10")), "speedup"), ElementsAre("1"));
    measure("bf16", machineAt("300", "1e10"));
    EXPECT_THAT(column(jsonFrom({"show", m_session}), "speedup"), ElementsAre("1", "1"));
}

TEST_F(Conclusions, FiguresShowTheTimesThatAVerdictRestsOn) {
    measure("int8", int8TakesHalf);
    const std::string plotted = m_folder / "plotted.json";
    runRafter({"export", m_session, "--view", "breakdown", "-o", plotted});
    const nlohmann::json baseline = nlohmann::json::parse(readFile(plotted)).at(0);
    EXPECT_EQ(baseline["series"], "bf16");
    EXPECT_EQ(baseline["source"], "measured");
    EXPECT_DOUBLE_EQ(baseline["seconds"], 100e-6);
    EXPECT_THAT(
        runRafter({"export", m_session, "--view", "sweep", "-o", m_folder / "sweep.svg"}).err,
        HasSubstr("was measured at 2.00× at m = 64"));
}

TEST_F(Conclusions, AdviceOnRepeatedCasesIgnoresTheirOrder) {
    const std::string plain = "1024,4096,4096,bf16,200\n";
    const std::string narrow = "1024,4096,4096,fp8,100\n";
    const Names orders = {plain + plain + narrow + narrow, narrow + plain + narrow + plain};
    for (const std::string& rows : orders) {
        const nlohmann::json totals =
            jsonFrom({"advise", "--from", table("m,n,k,dtype,time_us\n" + rows), "--device",
                      "h100-sxm", "--part", "totals"});
        EXPECT_DOUBLE_EQ(totals.at(0)["total_us"], 400);
        EXPECT_DOUBLE_EQ(totals.at(1)["total_us"], 200);
    }
}

TEST_F(Conclusions, ATotalThatWasRaisedToItsBoundIsNotCalledMeasured) {
    const std::string text =
        runRafter({"advise", "--from", table("m,n,k,bf16_us,fp8_us\n4096,4096,4096,200,20\n"),
                   "--device", "h100-sxm"})
            .out;
    EXPECT_THAT(text,
                testing::AllOf(testing::Not(HasSubstr("a measured")), HasSubstr("raised to it")));
}

TEST_F(Conclusions, ASmallGainOnABusyMachineIsTooCloseToCall) {
    const std::string gain =
        R"(case $words in *int8*) fields='"time_us":85' ;; *) fields='"time_us":100' ;; esac)";
    EXPECT_EQ(measure("bf16,int8", gain).at(1)["verdict"], "faster");
    measure("bf16,int8", gain + R"(; fields=$fields',"dropped_share":0.6')");
    EXPECT_EQ(jsonFrom({"show", m_session}).at(1)["verdict"], "too-close");
}

TEST_F(Conclusions, DisturbedStagesHaveNoTime) {
    const std::string timed = R"(fields='"time_us":9,"stages":[{"name":"quantize","time_us":8}])";
    EXPECT_DOUBLE_EQ(measure("int8", timed + "'").at(0)["stages"].at(0)["time_us"], 8);
    EXPECT_EQ(measure("int8", timed + R"(,"figures":{"disturbed_stages":1}')")
                  .at(0)["stages"]
                  .at(0)["time_us"],
              nullptr);
}

TEST_F(Conclusions, ADisturbedTimeGivesNoVerdictAndIsResumed) {
    const nlohmann::json rows = measure(
        "bf16,int8",
        R"(case $words in *int8*) fields='"time_us":50' ;; *) fields='"time_us":9000,"quality":"disturbed"' ;; esac)");
    for (const nlohmann::json& seen : {rows, jsonFrom({"show", m_session})}) {
        EXPECT_THAT(column(seen, "quality"), ElementsAre("disturbed", "clean"));
        EXPECT_THAT(column(seen, "verdict"), testing::Each("null"));
    }
    EXPECT_THAT(runRafter({"advise", "--from", m_session}).out,
                testing::AllOf(testing::StartsWith("Keep bf16"), HasSubstr("disturbed")));
    EXPECT_THAT(column(measure("bf16,int8", int8TakesHalf, {"--resume"}), "speedup"),
                ElementsAre("1", "2"));
    EXPECT_EQ(requests(), "bbb");
}

TEST_F(Conclusions, TheGateFailsACaseThatBrokeOrLostItsTime) {
    const std::string first = "m,n,k,time_us,status,quality\n16,64,64,10\n";
    const std::string before = first + "32,64,64,10\n";
    EXPECT_THAT(gate(before, first + "32,64,64,OOM\n"), ElementsAre("1", "broken", "same"));
    EXPECT_THAT(gate(before, first + "32,64,64,5,incorrect\n"), ElementsAre("1", "broken", "same"));
    EXPECT_THAT(gate(before, before + "32,64,64,,incorrect\n"),
                ElementsAre("1", "broken", "same", "same"));
    EXPECT_THAT(gate(before, first), ElementsAre("0", "only-before", "same"));
    EXPECT_THAT(gate(before, first, {"--strict"}), ElementsAre("1", "only-before", "same"));
    const std::string disturbed = first + "32,64,64,90,ok,disturbed\n";
    EXPECT_THAT(gate(before, disturbed), ElementsAre("0", "inconclusive", "same"));
    EXPECT_THAT(gate(before, disturbed, {"--strict"}), ElementsAre("1", "inconclusive", "same"));
}

TEST_F(Conclusions, TheGateIgnoresTheOrderOfProviders) {
    const std::string heading = "m,n,k,provider,time_us\n";
    const std::string before = heading + "64,64,64,old,100\n";
    EXPECT_EQ(gate(before, heading + "64,64,64,a,100\n64,64,64,b,900\n"),
              gate(before, heading + "64,64,64,b,900\n64,64,64,a,100\n"));
}

TEST_F(Conclusions, TheGateTellsASlowerMachineFromASlowerKernel) {
    const auto run = [&](int microseconds, const std::string& probeRate) {
        measure("bf16", R"(fields='"time_us":)" + std::to_string(microseconds) +
                            R"(,"figures":{"probe_flops_per_second":)" + probeRate +
                            R"(,"probe_bytes_per_second":)" + probeRate + "}'");
    };
    const Command gate = {"compare", m_session, "--fail-above", "5%"};
    run(100, "3e10");
    run(150, "2e10");
    const nlohmann::json excused = jsonFrom(gate).at(0);
    EXPECT_EQ(excused["verdict"], "inconclusive");
    EXPECT_NEAR(excused["machine_change_percent"], 50, 1e-6);
    run(200, "2e10");
    EXPECT_THAT(column(jsonFrom(gate, 1), "verdict"), ElementsAre("slower"));
}

TEST_F(Conclusions, JsonHasEveryWord) {
    const nlohmann::json words =
        jsonFrom(
            {"predict", "conv cin=8 cout=16 size=9x9 kernel=3 data=outliers", "--device", "l4"})
            .at(0)["words"];
    EXPECT_EQ(words["cout"], 16);
    EXPECT_EQ(words["batch"], 1);
    EXPECT_EQ(words["size"], "9x9");
    EXPECT_EQ(words["data"], "outliers");
}

Names linesAtWidth(std::size_t width, const Command& arguments) {
    const std::string text =
        runProgram(Command{"env", "COLUMNS=" + std::to_string(width), programPath("rafter")} +
                   arguments)
            .out;
    Names lines;
    for (const std::string_view line : splitText(text, '\n')) {
        EXPECT_LE(characterCount(line), width) << line;
        lines.emplace_back(line);
    }
    return lines;
}

TEST(Terminal, FitsAdviceForFiveGpusOnOneScreen) {
    const Names lines =
        linesAtWidth(100, {"advise", "--from", dataPath("import/config/llama.json"),
                           "tokens=1,2048", "--device", "h100-sxm,b200,l40s,a100-sxm-80gb,l4"});
    EXPECT_LE(lines.size(), 50U);
    EXPECT_THAT(lines.at(0), testing::MatchesRegex("Use [-a-z0-9]+ on b200: .* as fast as bf16."));
}

TEST(Terminal, SaysThatTheOnlyRecipeThatFitsIsSlower) {
    ScratchDirectory folder;
    const std::string device =
        folder.write("small.json", R"({"based_on": "h100-sxm", "id": "small", "memory_gib": 12})");
    const Names lines = linesAtWidth(200, {"advise", "--from", dataPath("import/config/llama.json"),
                                           "tokens=4096", "recipe=w4a16", "--device", device});
    EXPECT_THAT(lines.at(0),
                testing::StartsWith("Use w4a16 on small: it is slower (an estimated 0."));
    EXPECT_THAT(lines.at(0), testing::EndsWith("as fast as bf16), but bf16 does not fit."));
}

TEST(Terminal, ComparesTheDevicesThatRunTheCaseFirst) {
    EXPECT_THAT(linesAtWidth(100, {"predict", "gemm m=8192 n=8192 k=8192 recipe=fp8-rowwise",
                                   "--device", "a100-sxm-80gb,l4,h100-sxm"})
                    .at(0),
                testing::StartsWith("h100-sxm is the quickest"));
}

TEST(Terminal, KeepsTheSpeedupWhereThereIsLittleRoom) {
    EXPECT_THAT(
        linesAtWidth(60, {"predict",
                          "gemm m=1024 n=4096 k=4096 recipe=fp8-tensorwise quantize=static,dynamic",
                          "--device", "h100-sxm,h100-pcie"}),
        testing::Contains(testing::ContainsRegex("static .*h100-pcie .*× est")));
}

TEST(Terminal, FitsTablesAndKeepsNamesDistinct) {
    for (const Command& command : std::vector<Command>{
             {"devices"},
             {"suites"},
             {"words"},
             {"predict", "--suite", "resnet50", "recipe=int8", "--device", "l4,b200", "--explain"}})
        EXPECT_GT(linesAtWidth(60, command).size(), 5U);
    const std::vector<std::string_view> names = {"/encoder/layers.10/attention/self/query/MatMul",
                                                 "/encoder/layers.11/attention/self/query/MatMul",
                                                 "/encoder/layers.11/attention/self/value/MatMul"};
    for (const std::size_t width : {6, 14, 26}) {
        std::set<std::string> cuts;
        for (const auto& [name, cut] : cutDistinctly(names, width)) {
            EXPECT_LE(characterCount(cut), width);
            cuts.insert(cut);
        }
        EXPECT_EQ(cuts.size(), names.size());
    }
}

TEST(Terminal, PassesOnNoWorkersEscapeCodes) {
    const ScratchDirectory folder;
    const Finished doctor =
        runRafter({"doctor", "--worker",
                   script(folder, "worker", R"(printf 'bad \033[2J news\n' >&2; exit 1)")});
    EXPECT_THAT(doctor.out + doctor.err,
                testing::AllOf(HasSubstr("news"), testing::Not(HasSubstr("\033"))));
}

TEST(Terminal, TakesADashForStdoutOrRefusesIt) {
    EXPECT_THAT(runRafter({"job", "gemm m=8 n=8 k=8", "--on", "cpu", "-o", "-"}).out,
                HasSubstr("gemm m=8"));
    EXPECT_EQ(runRafter({"export", dataPath("sessions/v1.rafter"), "-o", "-"}).exitStatus, 2);
}

TEST(Timeout, CoversTheGreeting) {
    const ScratchDirectory folder;
    EXPECT_THAT(runRafter({"measure", "gemm m=8 n=8 k=8", "--timeout", "0.2", "--worker",
                           script(folder, "worker", "sleep 1000")})
                    .err,
                HasSubstr("did not respond within 0.2 s"));
}

} // namespace
} // namespace rafter::test
