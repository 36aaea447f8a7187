#include "tests/observer/npy_files.h"
#include "tests/quant/reference_json.h"

namespace rafter {
namespace {

using testing::HasSubstr;

class ObserveCommand : public testing::Test {
protected:
    test::Finished run(std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), {"observe", m_file, "--on", "cpu"});
        return test::runRafter(arguments);
    }

    test::ScratchDirectory m_scratch;
    std::string m_file = m_scratch.write(
        "step=1.npy", test::npyOfFloats("2, 3", std::vector<float>{-1, 0, 254, 0, 0.3F, 510}));
};

TEST_F(ObserveCommand, JsonIsOneRowOfArrays) {
    const test::Finished finished = run({"kind=per-channel", "--format", "json"});
    ASSERT_EQ(finished.exitStatus, 0) << finished.err;
    const nlohmann::json rows = nlohmann::json::parse(finished.out);
    ASSERT_EQ(rows.size(), 1U);
    EXPECT_EQ(rows[0]["min"], nlohmann::json({-1, 0}));
    EXPECT_EQ(rows[0]["max"], nlohmann::json({254, 510}));
    EXPECT_EQ(rows[0]["scale"], nlohmann::json({1, 2}));
    EXPECT_EQ(rows[0]["zero_point"], nlohmann::json({1, 0}));
    EXPECT_EQ(rows[0]["recipes"].size(), 6U);
}

TEST_F(ObserveCommand, CsvHasALineForEachChannel) {
    const std::string csv = run({"kind=per-channel", "--format", "csv"}).out;
    EXPECT_THAT(csv, HasSubstr("min,max,range_min,range_max,scale,zero_point"));
    EXPECT_THAT(csv, HasSubstr(",-1,254,-1,254,1,1,"));
    EXPECT_THAT(csv, HasSubstr(",0,510,0,510,2,0,"));
}

TEST_F(ObserveCommand, ATableShowsTheHistogramEveryKindAndTheRecipes) {
    const std::string table = run({"kind=histogram", "-o", m_scratch / "plot.svg"}).out;
    for (const char* text : {"█", "histogram", "moving-average-per-channel", "clipped", "nvfp4"})
        EXPECT_THAT(table, HasSubstr(text));
    EXPECT_THAT(readFile(m_scratch / "plot.svg"), HasSubstr("<svg"));
}

TEST_F(ObserveCommand, ABadFileIsNamed) {
    const test::Finished finished = run({m_scratch.write("cut.npy", test::npyOfFloats("9,", {}))});
    EXPECT_EQ(finished.exitStatus, 2);
    EXPECT_THAT(finished.err, HasSubstr("cut.npy: it is truncated"));
    EXPECT_EQ(finished.out, "");
}

} // namespace
} // namespace rafter
