#include "core/base/files.h"
#include "tests/cli/programs.h"

#include <nlohmann/json.hpp>

namespace rafter::test {
namespace {

TEST(UncountedFlops, LeaveEveryFieldThatNeedsThemEmptyAndStayInTheBandwidthView) {
    const ScratchDirectory folder;
    const std::string session = (folder / "work.rafter").string();
    ASSERT_EQ(runRafter({"import", dataPath("import/nsight/long.csv").string(), "--device", "l4",
                         "--session", session})
                  .exitStatus,
              0);
    const nlohmann::json row =
        nlohmann::json::parse(runRafter({"show", session, "--format", "json"}).out).at(1);
    EXPECT_EQ(row["bytes"], 4096);
    for (const char* field :
         {"flops", "intensity", "recipe", "bound_us", "limit", "estimate_us", "percent_of_roof"})
        EXPECT_TRUE(row[field].is_null()) << field;
    const auto plotted = [&](const char* view) {
        runRafter({"export", session, "--view", view, "-o", (folder / "plot.csv").string()});
        return readFile(folder / "plot.csv");
    };
    EXPECT_THAT(plotted("bandwidth"), testing::HasSubstr("mystery"));
    EXPECT_THAT(plotted("roofline"), testing::Not(testing::HasSubstr("mystery")));
}

TEST(Addend, IsRefusedByTheWorkerAndNotTimedWithoutIt) {
    const Finished finished =
        runRafter({"measure", "gemm m=8 n=8 k=8 addend=1", "--format", "json"});
    const nlohmann::json row = nlohmann::json::parse(finished.out).at(0);
    EXPECT_EQ(row["status"], "unsupported");
    EXPECT_THAT(row["message"].get<std::string>(), testing::HasSubstr("addend=0"));
}

TEST(ThousandsSeparator, InAWordGetsANote) {
    EXPECT_THAT(runRafter({"predict", "gemm m=1 n=14,336 k=64", "--device", "l4"}).err,
                testing::HasSubstr("write n=14336"));
    EXPECT_EQ(runRafter({"predict", "gemm m=1,128 n=64 k=64", "--device", "l4"}).err, "");
}

} // namespace
} // namespace rafter::test
