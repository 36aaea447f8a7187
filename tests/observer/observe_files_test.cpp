#include "core/base/files.h"
#include "core/quant/seeded_data.h"
#include "core/quant/sqnr.h"
#include "core/service/observe.h"
#include "tests/observer/npy_files.h"
#include "tests/support/support.h"

#include <cmath>
#include <numeric>

namespace rafter {
namespace {

class ObserveFiles : public testing::Test {
protected:
    void addFile(const std::string& shape, const std::vector<float>& values) {
        const std::string name = std::to_string(m_job.files.size()) + ".npy";
        m_job.files.push_back(m_scratch.write(name, test::npyOfFloats(shape, values)));
    }

    TensorReport observe(const std::string& words, const std::stop_token& stop = {}) {
        m_job.words = splitWords(words).words;
        Environment environment(userDataDirectory());
        return observeFiles(m_job, {environment, {}, stop});
    }

    std::string errorOf(const std::string& words) {
        return test::inputErrorOf([&] { observe(words); });
    }

private:
    test::ScratchDirectory m_scratch;
    ObserveJob m_job{.target = {.on = "cpu"}};
};

TEST_F(ObserveFiles, EachFileIsABatchAndEveryKindIsCompared) {
    addFile("2, 2", {-1, 0, 1, NAN});
    addFile("0, 2", {});
    addFile("2, 3", {-3, 0, 1, 2, 5, INFINITY});
    const TensorReport report = observe("kind=moving-average momentum=0.5");
    ASSERT_EQ(report.observers.size(), 5U);
    const ObserverFinding& average = report.observers.front();
    EXPECT_EQ(average.observation.min, std::vector{-2.0F});
    EXPECT_EQ(average.observation.max, std::vector{3.0F});
    EXPECT_DOUBLE_EQ(average.clippedFraction, 2.0 / 8);
    EXPECT_NEAR(average.sqnrDb.value(), 10 * std::log10(41.0 / 5), 0.01);
    EXPECT_THAT(report.observers[2].observation.max, testing::ElementsAre(1, 5));
    EXPECT_EQ(std::reduce(report.histogram.counts.begin(), report.histogram.counts.end()), 8U);
    EXPECT_THAT(report.notes, testing::ElementsAre(testing::HasSubstr("1.npy holds no values"),
                                                   testing::HasSubstr("1 NaN and 1 infinite")));
}

TEST_F(ObserveFiles, RecipesInPiecesEqualTheWholeTensorsRoundTrip) {
    constexpr std::int64_t columns = 40'001;
    std::vector<float> values(2 * columns);
    SeededData(Distribution::Outliers, 0, 0).fill(values);
    addFile("2, 40001", values);
    const TensorReport report = observe("");
    ASSERT_EQ(report.recipes.size(), 6U);
    for (const RecipeFinding& finding : report.recipes)
        EXPECT_NEAR(finding.sqnrDb.value(),
                    tensorSqnrDb({values, 2, columns}, finding.recipe->activation).value(), 1e-9);
}

TEST_F(ObserveFiles, TheLastAxisIsEachFilesOwn) {
    addFile("1, 1, 2", {1, 2});
    addFile("2, 2", {3, 0, 0, 1});
    EXPECT_THAT(observe("kind=per-channel axis=-1").observers[0].observation.max,
                testing::ElementsAre(3, 2));
    EXPECT_THAT(errorOf("kind=per-channel"), testing::HasSubstr("1.npy has 2 channels on axis 0"));
    EXPECT_EQ(observe("kind=minmax").observers.size(), 3U);
}

TEST_F(ObserveFiles, WithoutAFiniteValueTheScaleIsOne) {
    addFile("2,", {NAN, INFINITY});
    const TensorReport report = observe("kind=histogram");
    EXPECT_EQ(report.observers[0].observation.scale, std::vector{1.0F});
    EXPECT_EQ(report.observers[0].sqnrDb, std::nullopt);
    EXPECT_TRUE(report.histogram.counts.empty());
}

TEST_F(ObserveFiles, BadWordsAndStopAreReported) {
    EXPECT_THAT(errorOf(""), testing::HasSubstr("at least one .npy file"));
    addFile("2,", {1, 2});
    EXPECT_THAT(errorOf("kind=histgram"), testing::HasSubstr("'histogram'"));
    EXPECT_THAT(errorOf("shape=2"), testing::HasSubstr("files give the shape"));
    EXPECT_THAT(errorOf("kind=per-channel axis=1"), testing::HasSubstr("axis"));
    std::stop_source source;
    source.request_stop();
    EXPECT_THROW(observe("", source.get_token()), Cancelled);
}

} // namespace
} // namespace rafter
