#include "core/worker/sampling.h"
#include "tests/support/support.h"

namespace rafter {
namespace {

// Time passes only in its calls, each as long as `secondsAt` says for that moment.
struct ScriptedDevice {
    std::function<double(double now, int sample)> secondsAt;
    double now = 0;
    int samples = 0;
    std::int64_t callsPerSample = 0;

    Timing time(const SamplingPolicy& policy = {}) {
        const SamplerFactory factory = [this](std::int64_t calls) -> Sampler {
            callsPerSample = calls;
            return [this, calls] {
                const double seconds = secondsAt(now, samples++);
                now += seconds * static_cast<double>(calls);
                return seconds;
            };
        };
        return sampleUntilSettled(factory, policy, [this] { return now; });
    }
};

TEST(Sampling, SpreadIsTheInterquartileRangeOverTheMedian) {
    EXPECT_EQ(timingOf({100, 1, 4, 2, 5}), (Timing{4, 0.75, 5}));
    EXPECT_EQ(timingOf({3}), (Timing{3, std::nullopt, 1}));
}

TEST(Sampling, SteadyCallsSettleEarlyAndShortOnesAreBatched) {
    ScriptedDevice device{[](double, int) { return 1e-5; }};
    EXPECT_DOUBLE_EQ(device.time().medianSeconds, 1e-5);
    EXPECT_EQ(device.callsPerSample, 100);
    EXPECT_LT(device.now, SamplingPolicy().deadlineSeconds / 4);
}

TEST(Sampling, NoisyCallsGoOnUntilTheDeadline) {
    ScriptedDevice device{[](double, int sample) { return 1e-3 * (1 + sample % 3); }};
    EXPECT_GT(device.time().spread, 0.5);
    EXPECT_NEAR(device.now, SamplingPolicy().warmUpSeconds + SamplingPolicy().deadlineSeconds,
                0.01);
}

TEST(Sampling, TheFirstCallIsNeverASample) {
    ScriptedDevice device{[](double, int sample) { return sample == 0 ? 90.0 : 30.0; }};
    EXPECT_EQ(device.time(), (Timing{30, 0, 3}));
}

TEST(Sampling, SlowCallsGetMoreTime) {
    ScriptedDevice device{[](double, int) { return 0.1; }};
    EXPECT_EQ(device.time().samples, 10);
}

TEST(Sampling, SustainedModeTimesAfterThePowerLimitHasSetIn) {
    const auto throttling = [](double now, int) { return now < 2.5 ? 1e-3 : 1.3e-3; };
    EXPECT_DOUBLE_EQ(ScriptedDevice{throttling}.time().medianSeconds, 1e-3);
    EXPECT_DOUBLE_EQ(ScriptedDevice{throttling}.time(sustainedPolicy({})).medianSeconds, 1.3e-3);
}

} // namespace
} // namespace rafter
