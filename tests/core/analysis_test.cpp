#include "core/analysis/compare.h"
#include "core/analysis/explain.h"
#include "core/io/write/row_table.h"
#include "core/service/compare.h"
#include "tests/core/rows.h"
#include "tests/support/support.h"

#include <nlohmann/json.hpp>

#include <sstream>

namespace rafter {
namespace {

using test::rowsOf;
using test::runOf;
using test::timed;
using testing::Contains;
using testing::HasSubstr;

std::string printed(const std::vector<Row>& rows, OutputFormat format) {
    std::ostringstream stream;
    writeTable(stream, rowTable(rows, format), format);
    return stream.str();
}

TEST(Explain, APointAboveItsRoofIsExplainedAndNeverClamped) {
    const Row cached = rowsOf(runOf({timed("quantize m=2048 k=2048 recipe=int8", 3e-6)})).front();
    EXPECT_GT(cached.fractionOfRoof().value(), 1.2);
    EXPECT_THAT(caveats(cached), Contains(HasSubstr("fit in the 52.4 MB of L2 cache")));

    Result fast = timed("conv batch=64 cin=256 cout=256 size=56x56 kernel=3", 150e-6);
    fast.figures[figure::clockHertz] = 2.2e9;
    EXPECT_THAT(caveats(rowsOf(runOf({fast})).front()),
                Contains(HasSubstr("above the rated 1.98 GHz")));
    fast.kernel = "winograd_nonfused";
    EXPECT_THAT(caveats(rowsOf(runOf({fast})).front()), Contains(HasSubstr("Winograd")));
}

TEST(Explain, SaysWhereTheTimeWentAndWhatToTry) {
    Result result = timed("gemm m=1024 n=1024 k=1024 recipe=fp8-tensorwise", 20e-6);
    result.stages = {{"amax", 8e-6}, {"quantize", 7e-6}, {"gemm", 5e-6}};
    const Row row = rowsOf(runOf({result})).front();
    EXPECT_THAT(diagnosis(row), HasSubstr("75% of the time goes to passes around the product, most "
                                          "of it to amax: try quantize=static"));
    EXPECT_EQ(flopsArithmetic(row), "2 × 1,024 × 1,024 × 1,024 = 2,147,483,648");
    EXPECT_EQ(bytesArithmetic(row).back(),
              "gemm: 1.05 MB input + 1.05 MB weights + 8 B scales + 2.1 MB output = 4.19 MB");
    EXPECT_THAT(diagnosis(rowsOf(runOf({timed("gemm m=4096 n=4096 k=4099", 1e-3)})).front()),
                HasSubstr("try 4112"));
}

TEST(Compare, JudgesDifferencesAgainstNoise) {
    const auto gemm = [](int m) { return "gemm n=8 k=8 m=" + std::to_string(m); };
    const Result wrong{.workload = timed(gemm(4), 1).workload, .status = Status::Incorrect};
    const Comparison comparison =
        compareRows(rowsOf(runOf({timed(gemm(1), 100), timed(gemm(2), 100, 0.2),
                                  timed(gemm(3), 100), timed(gemm(4), 100), timed(gemm(5), 100)})),
                    rowsOf(runOf({timed(gemm(1), 110), timed(gemm(2), 110), timed(gemm(3), 80),
                                  wrong, timed(gemm(6), 100)})));
    std::vector<Change> changes;
    changes.reserve(comparison.differences.size());
    for (const Difference& difference : comparison.differences)
        changes.push_back(difference.change);
    using enum Change;
    EXPECT_THAT(changes, testing::ElementsAre(Slower, Same, Faster, Broken, OnlyAfter, OnlyBefore));
    EXPECT_TRUE(comparison.warnings.empty());
}

TEST(Compare, SetsEachProvidersTimeAgainstItsOwn) {
    std::vector<Result> results;
    for (const auto& [provider, seconds] : {std::pair("a", 10e-6), {"b", 20e-6}, {"b", 40e-6}}) {
        results.push_back(timed("gemm m=8 n=8 k=8", seconds));
        results.back().provider = provider;
    }
    const std::vector<Row> before = rowsOf(runOf(results));
    std::ranges::rotate(results, results.begin() + 1);
    EXPECT_THAT(compareRows(before, rowsOf(runOf(results))).differences,
                testing::AllOf(testing::SizeIs(3),
                               testing::Each(testing::Field(&Difference::change, Change::Same))));
}

TEST(Speedup, OfTimesWithoutASpreadIsNotTakenForExact) {
    std::vector results{timed("gemm m=8 n=8 k=8", 10.6e-6),
                        timed("gemm m=8 n=8 k=8 recipe=int8", 10e-6)};
    for (Result& result : results)
        result.timing->spread.reset();
    EXPECT_EQ(rowsOf(runOf(results)).back().speedup->verdict, Verdict::TooClose);
}

TEST(Compare, WarnsWhenCacheModesDiffer) {
    const Result result = timed("gemm m=8 n=8 k=8", 1e-6);
    EXPECT_THAT(compareRows(rowsOf(runOf({result}, {{"cache", "cold"}})),
                            rowsOf(runOf({result}, {{"cache", "warm"}})))
                    .warnings,
                Contains(HasSubstr("cache was cold and is warm")));
}

TEST(Output, JsonKeepsBoundEstimateAndMeasurementApart) {
    Result result = timed("gemm m=512 n=512 k=512 recipe=int8 data=outliers seed=7", 9e-6);
    result.stages = {{"quantize", 2e-6}, {"gemm", 4e-6}, {"dequantize", 3e-6}};
    const auto json = nlohmann::json::parse(
        printed({rowsOf(runOf({result})).front(), test::predicted("observer shape=64")},
                OutputFormat::Json));
    EXPECT_DOUBLE_EQ(json[0]["time_us"].get<double>(), 9);
    EXPECT_LT(json[0]["bound_us"].get<double>(), json[0]["estimate_us"].get<double>());
    EXPECT_THAT(json[0]["workload"].get<std::string>(), HasSubstr("data=outliers seed=7"));
    EXPECT_TRUE(json[0]["flops"].is_number_integer());
    EXPECT_EQ(json[0]["stages"][2]["name"], "dequantize");
    EXPECT_TRUE(json[0]["stages"][2]["bound_us"].is_null());
    for (const char* field :
         {"name", "recipe", "m", "time_us", "spread", "samples", "speedup", "message"})
        EXPECT_TRUE(json[1].at(field).is_null()) << field;
}

TEST(Output, OnlyASignedNumberInAColumnOfNumbersIsNoFormula) {
    EXPECT_FALSE(looksLikeFormula("+5.0%", numberColumn("change")));
    EXPECT_TRUE(looksLikeFormula("+5.0%", {"name"}));
    for (const char* text : {"=1+1", "+1+1", "-A1"})
        EXPECT_TRUE(looksLikeFormula(text, numberColumn("change"))) << text;
}

TEST(Output, UsersTextStaysText) {
    Row row = test::predicted("gemm m=8 n=8 k=8");
    row.workload.name = "=1+1,\"a\"\n\033[2J\xff";
    EXPECT_THAT(printed({row}, OutputFormat::Csv), HasSubstr("\n\"'=1+1,\"\"a\"\"\n"));
    EXPECT_EQ(nlohmann::json::parse(printed({row}, OutputFormat::Json))[0]["name"],
              "=1+1,\"a\"\n\033[2J\uFFFD");
    EXPECT_THAT(printed({row}, OutputFormat::Table), testing::Not(HasSubstr("\033")));
}

TEST(Output, TheTableShowsTheWordsThatTellRowsApart) {
    const std::string table =
        printed(predictRows(parseWorkloads("gemm m=8 n=8 k=8 bias=1 fusion=fused,unfused"),
                            {Catalogue::builtIn().get("l4")}),
                OutputFormat::Table);
    EXPECT_THAT(table, HasSubstr("fusion=unfused"));
    EXPECT_THAT(table, testing::Not(HasSubstr("bias=1")));
}

TEST(Rows, ALayersSpeedupIsOverItsOwnBaselineAndNeverAWrongOne) {
    const std::string shape = "gemm m=8 n=8 k=8 ";
    std::vector<Result> results{timed(shape + "name=a", 2e-3), timed(shape + "name=b", 8e-3),
                                timed(shape + "name=a recipe=int8", 1e-3)};
    EXPECT_DOUBLE_EQ(rowsOf(runOf(results))[2].speedup->value, 2);
    results.push_back({results.front().workload, Status::Incorrect});
    EXPECT_FALSE(rowsOf(runOf(results))[2].speedup->measured);
}

TEST(Rows, ReusingEarlierOnesChangesNothing) {
    SessionData session{
        .devices = {Catalogue::builtIn().get("h100-sxm"), Catalogue::builtIn().get("l40s")},
        .shownDeviceIds = {"h100-sxm", "l40s"}};
    for (const Workload& workload : parseWorkloads("gemm m=1..2100+1 n=64 k=64 recipe=bf16,int8"))
        session.entries.push_back({std::ssize(session.entries) + 1, workload});
    session.runs = {runOf({timed("gemm m=2 n=64 k=64", 1e-3)})};
    const std::vector<Row> earlier = sessionRows(session);

    session.entries.back().workload.gemm().n = 4096;
    session.entries.erase(session.entries.begin());
    session.devices[1].roofs.back().perSecond /= 2;
    session.runs = {runOf({timed("gemm m=3 n=64 k=64", 1e-3)})};
    EXPECT_TRUE(printed(sessionRows(session, {}, earlier), OutputFormat::Csv) ==
                printed(sessionRows(session), OutputFormat::Csv));
}

TEST(Explain, LaunchesExplainOnlyATimeThatTheyAreMostOf) {
    const auto diagnosisAt = [](double seconds) {
        return diagnosis(rowsOf(runOf({timed("gemm m=8 n=64 k=64", seconds)})).front());
    };
    EXPECT_THAT(diagnosisAt(3e-6), testing::StartsWith("Limited by launch cost"));
    EXPECT_THAT(diagnosisAt(300e-6), testing::StartsWith("Far slower than launch cost"));
}

TEST(Compare, JudgesTheMachineAlikeWhateverTheSessionAssumesOfFusion) {
    const auto probed = [](double bytesPerSecond) {
        Result result = timed("gemm m=4096 n=64 k=4096 recipe=int8", 1e-3);
        result.figures = {{figure::probeFlopsPerSecond, 1e12},
                          {figure::probeBytesPerSecond, bytesPerSecond}};
        return result;
    };
    SessionData session{.devices = {Catalogue::builtIn().get("h100-sxm")},
                        .runs = {runOf({probed(1e12)}), runOf({probed(2e12)})}};
    session.runs[0].info.id = 1;
    session.runs[1].info.id = 2;
    const test::ScratchDirectory folder;
    Environment environment(folder.path());
    const auto machineChange = [&] {
        const auto shared = std::make_shared<const SessionData>(session);
        return compare({shared, 1}, {shared, 2}, environment)
            .differences.at(0)
            .machineChange.value();
    };
    const double unfused = machineChange();
    EXPECT_LT(unfused, 0);
    session.settings[setting::fusePrevious] = "1";
    EXPECT_EQ(machineChange(), unfused);
}

TEST(Compare, DoubtsAChangeOnABusyMachineAndNoticesACaseThatWasNeverReached) {
    const auto before = runOf({timed("gemm m=1 n=8 k=8", 1e-3), timed("gemm m=2 n=8 k=8", 1e-3)});
    Result slow = timed("gemm m=1 n=8 k=8", 2e-3);
    slow.warnings = {"Other programs held the cores."};
    std::vector<Row> after = rowsOf(runOf({slow}));
    EXPECT_THAT(compareRows(rowsOf(before), after).warnings, Contains(HasSubstr("held the cores")));
    EXPECT_FALSE(compareRows(rowsOf(before), after).differences.at(1).unfinished);
    after.push_back(test::predicted("gemm m=2 n=8 k=8"));
    EXPECT_TRUE(compareRows(rowsOf(before), after).differences.at(1).unfinished);
}

} // namespace
} // namespace rafter
