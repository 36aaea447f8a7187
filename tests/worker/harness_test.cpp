#include "core/protocol/result_json.h"
#include "core/worker/harness.h"
#include "tests/support/support.h"

namespace rafter {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Each step takes a millisecond, and every other sample is slower by `jitter`.
struct ScriptedTimer : Timer {
    double jitter = 0;
    ClockReading reading;
    int samples = 0;

    Sampler sampler(std::span<const Step> steps, std::int64_t, int) override {
        return [this, steps] {
            return 1e-3 * static_cast<double>(steps.size()) * (1 + jitter * (++samples % 2));
        };
    }
    ClockReading clock() override { return reading; }
};

class Harness : public testing::Test {
protected:
    Harness() {
        const auto count = [this](int) { ++stepsRun; };
        prepared.steps = {{"quantize", "cast", count}, {"gemm", "a", count}, {"gemm", "b", count}};
        prepared.poison = [this] { stepsRun = 0; };
        prepared.verify = [] { return std::nullopt; };
    }

    Result measure() { return measureCase(workload, prepared, timer, {.deadlineSeconds = 1e-3}); }

    Workload workload = parseResolved("gemm m=8 n=8 k=8 recipe=int8 name=layer");
    PreparedCase prepared;
    ScriptedTimer timer;
    int stepsRun = 0;
};

TEST_F(Harness, TimesStagesTogetherAndAloneWithNothingButATimer) {
    const Result result = measure();
    EXPECT_DOUBLE_EQ(result.timing->medianSeconds, 3e-3);
    EXPECT_THAT(result.stages,
                ElementsAre(StageTime{"quantize", 1e-3, "cast"}, StageTime{"gemm", 2e-3, "a + b"}));
    EXPECT_THAT(result.warnings, testing::IsEmpty());
}

TEST_F(Harness, CanTimeTheWholeCallAlone) {
    const Result result =
        measureCase(workload, prepared, timer, {.deadlineSeconds = 1e-3, .timesStages = false});
    EXPECT_DOUBLE_EQ(result.timing->medianSeconds, 3e-3);
    EXPECT_THAT(result.stages, testing::IsEmpty());
}

TEST_F(Harness, AMismatchBeforeOrAfterTheTimingIsIncorrectAndHasNoTime) {
    for (const int failingCheck : {1, 2}) {
        int checks = 0;
        prepared.verify = [&]() -> std::optional<std::string> {
            EXPECT_EQ(stepsRun, 3) << "one run since the poison";
            return ++checks == failingCheck ? std::optional("wrong") : std::nullopt;
        };
        const Result result = measure();
        EXPECT_EQ(result.status, Status::Incorrect);
        EXPECT_EQ(result.message, "wrong");
        EXPECT_FALSE(result.timing);
        EXPECT_THAT(result.stages, testing::IsEmpty());
    }
}

TEST_F(Harness, FlagsNoiseAndThrottling) {
    timer.reading = {1e9, 2e9};
    EXPECT_THAT(measure().warnings, ElementsAre(HasSubstr("throttled to 1")));
    timer.reading = {1.9e9, 2e9, "power cap"};
    EXPECT_THAT(measure().warnings, ElementsAre(HasSubstr("power cap")));
    timer.reading = {1.965e9, 1.98e9, "power cap"}; // as an H100 reads after a long product
    EXPECT_THAT(measure().warnings, testing::IsEmpty());
    timer.reading = {1.9e9, 2e9};
    timer.jitter = 0.15;
    const Result result = measure();
    EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("noisy")));
    EXPECT_EQ(result.figures.at(figure::clockHertz), 1.9e9);
    EXPECT_EQ(result.timing.value().quality(), Quality::Noisy);
    timer.jitter = 2;
    EXPECT_EQ(measure().timing.value().quality(), Quality::Disturbed);
}

} // namespace
} // namespace rafter
