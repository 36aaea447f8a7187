#include "core/base/files.h"
#include "core/estimate/calibrate.h"
#include "core/estimate/calibration_cases.h"
#include "core/estimate/estimator.h"
#include "tests/estimate/rows.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <random>

namespace rafter::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

// A library made up for these tests: a slow start, then 40% of the peak and half the bandwidth.
double slowLibrarySeconds(const GemmShape& gemm) {
    const auto [m, n, k] = std::array<double, 3>{1.0 * gemm.m, 1.0 * gemm.n, 1.0 * gemm.k};
    return 9e-6 + std::hypot(2 * m * n * k / 400e12, 2 * (m * k + n * k + m * n) / 1.7e12);
}

std::vector<TimedWorkload> slowLibraryTimes(const std::string& words) {
    std::vector<TimedWorkload> times;
    for (const Workload& workload : parseWorkloads(words))
        times.push_back({resolved(workload, recipeNamed("bf16")),
                         slowLibrarySeconds(workload.gemm()), "slow", "a test"});
    return times;
}

const std::string smallGrid = "gemm m=1,64,512,4096 n=512..8192 k=512..8192";

TEST(Calibrate, LearnsALibraryAndPredictsBetweenItsShapes) {
    const auto device = catalogued("h100-sxm");
    const CalibrationOutcome outcome = calibrate(slowLibraryTimes(smallGrid), *device);
    EXPECT_LT(heldOutErrorOf(outcome.reports.at(0).scored).medianError, 0.03);

    const Calibration reread = calibrationFromJson(calibrationToJson(outcome.calibration));
    Estimator estimator(*device, std::make_shared<CalibrationSet>(CalibrationSet{{reread}}));
    for (const TimedWorkload& time : slowLibraryTimes("gemm m=8,3072 n=3072 k=1536,6144")) {
        const Estimate estimate =
            estimator.predict(time.workload, expandStages(time.workload))->estimate;
        EXPECT_NEAR(estimate.seconds / time.seconds, 1, 0.1) << toWords(time.workload);
    }
}

// With a factor of its own for each (n,k), a fit that saw any of a layer's rows would score well.
TEST(Calibrate, LeavesWholeLayersOutAndCoversMostOfThem) {
    std::vector<TimedWorkload> times =
        slowLibraryTimes("gemm m=1..128 n=256..2560+256 k=256..2560+256");
    for (TimedWorkload& time : times) {
        std::mt19937 random(time.workload.gemm().n * 10007 + time.workload.gemm().k);
        time.seconds *= 1 + static_cast<double>(random() % 1000) / 1000;
    }
    const HeldOutError accuracy =
        heldOutErrorOf(calibrate(times, *catalogued("h100-sxm")).reports.at(0).scored);
    EXPECT_GT(accuracy.medianError, 0.1);
    EXPECT_NEAR(accuracy.coverage, 0.8, 0.08);
}

TEST(Calibrate, SaysWhatItLeavesOut) {
    std::vector<TimedWorkload> times = slowLibraryTimes("gemm m=1..4096 n=4096 k=4096");
    times[0].library = "another";
    times.push_back(slowLibraryTimes("gemm m=1 n=64 k=64 recipe=int8")[0]);
    const CalibrationOutcome outcome = calibrate(times, *catalogued("h100-sxm"));
    EXPECT_EQ(outcome.calibration.fits.size(), 1U);
    EXPECT_THAT(outcome.notes, Contains(HasSubstr("leaving out 1 times")));
    EXPECT_THAT(outcome.notes,
                Contains(HasSubstr("gemm int8 is left out: it has 1 time and needs 8")));
    EXPECT_THAT(outcome.notes, Contains(HasSubstr("too few layers")));
    EXPECT_THAT(inputErrorOf([&] { calibrate({times.back()}, *catalogued("t4")); }),
                HasSubstr("needs 8"));
}

TEST(Calibrate, RefusesDamagedFilesAndNeverOverwritesOthers) {
    const Calibration calibration =
        calibrate(slowLibraryTimes(smallGrid), *catalogued("h100-sxm")).calibration;
    const nlohmann::json good = nlohmann::json::parse(calibrationToJson(calibration));
    for (const auto& [pointer, value] : std::vector<std::pair<std::string, nlohmann::json>>{
             {"/rafter_calibration", 99},
             {"/fits/0/trees/0", "01ff000000"},
             {"/fits/0/trees/0", "06"},
             {"/fits/0/parameters/overlap", 0},
             {"/fits/0/interval", nlohmann::json::array()},
             {"/fits/0/thresholds", {1}},
             {"/fits/0/recipe", "fp3"}}) {
        nlohmann::json damaged = good;
        damaged[nlohmann::json::json_pointer(pointer)] = value;
        EXPECT_THROW(calibrationFromJson(damaged.dump()), InputError) << pointer;
    }
    const ScratchDirectory scratch;
    const auto other = scratch.write("times.csv", "m,n,k\n");
    EXPECT_THAT(inputErrorOf([&] { saveCalibration(calibration, other); }),
                HasSubstr("not a calibration"));
    EXPECT_EQ(readFile(other), "m,n,k\n");
}

TEST(Calibrate, ChoosesCasesThatCoverEachFormEarly) {
    const std::vector<Workload> cases = calibrationCases(*catalogued("h100-sxm"));
    ASSERT_GT(cases.size(), 1000U);
    std::map<std::string, std::size_t> counts;
    for (std::size_t index = 0; index < 800; ++index) {
        EXPECT_FALSE(whyUnsupported(cases[index], *catalogued("h100-sxm")));
        ++counts[describeForm(formOf(cases[index]))];
    }
    for (const char* form : {"gemm bf16", "gemm fp8-rowwise", "gemm bf16 batched", "conv int8",
                             "conv bf16 grouped", "quantize int8", "observer histogram"})
        EXPECT_GE(counts[form], fewestSamplesPerForm) << form;
}

TEST(CalibrateCommand, ChangesTheEstimatesOfThatDeviceAndRecipeOnly) {
    std::string table = "dtype,m,n,k,time_us\n";
    for (const auto& [workload, seconds, library, source] : slowLibraryTimes(smallGrid))
        table += fmt::format("bf16,{},{},{},{}\n", workload.gemm().m, workload.gemm().n,
                             workload.gemm().k, seconds * 1e6);
    const ScratchDirectory scratch;
    const std::string file = scratch.write("times.csv", table);
    EXPECT_EQ(runRafter({"calibrate", file}).exitStatus, 2);
    const Finished fitted = runRafter(
        {"calibrate", file, "--device", "h100-sxm", "--library", "Slow 1.0", "--format", "json"});
    ASSERT_EQ(fitted.exitStatus, 0) << fitted.err;
    EXPECT_LT(nlohmann::json::parse(fitted.out).at(0).at("median_error"), 0.03);

    const auto rows = nlohmann::json::parse(
        runRafter({"predict", "gemm m=4096 n=4096 k=4096 recipe=bf16,fp8-rowwise", "--device",
                   "h100-sxm,b200", "--format", "json"})
            .out);
    EXPECT_EQ(rows.at(0).at("basis"), "Slow 1.0 (times.csv)");
    EXPECT_NEAR(rows[0].at("estimate_us"), 1e6 * slowLibrarySeconds({1, 4096, 4096, 4096}), 20);
    EXPECT_THAT(rows[1].at("basis").get<std::string>(), testing::StartsWith("SGLang"));
    EXPECT_THAT(rows[2].at("basis").get<std::string>(), testing::StartsWith("SGLang"));

    const auto path = userDataDirectory() / "calibrations" / "h100-sxm.json";
    writeFileAtomically(path, "{");
    const Finished damaged =
        runRafter({"predict", "gemm m=1 n=64 k=64", "--device", "h100-sxm", "--format", "csv"});
    EXPECT_EQ(damaged.exitStatus, 0);
    EXPECT_THAT(damaged.err, HasSubstr(path.string()));
    std::filesystem::remove(path);
}

TEST(CalibrateCommand, MeetsItsTargetsOnThePublicH100Table) {
    const auto table = publicPath("latency/gemm_aic_h100_sxm.csv");
    if (!table)
        GTEST_SKIP() << "RAFTER_PUBLIC_DATA is not set";
    const Finished fitted =
        runRafter({"calibrate", *table, "--device", "h100-sxm", "--dry-run", "--format", "json"});
    const auto fits = nlohmann::json::parse(fitted.out);
    ASSERT_EQ(fits.size(), 3U);
    for (const auto& fit : fits) {
        EXPECT_LE(fit.at("median_error"), 0.06);
        EXPECT_LE(fit.at("p90_error"), 0.25);
        EXPECT_NEAR(fit.at("coverage"), 0.815, 0.065);
    }
    EXPECT_GE(fits[1].at("verdict_right"), 0.92);
}

} // namespace
} // namespace rafter::test
