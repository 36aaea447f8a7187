#include "core/worker/sampling.h"
#include "tests/support/support.h"

namespace rafter {
namespace {

// Time passes only in its calls, each as long as `secondsAt` says for that moment.
struct ScriptedDevice {
    std::function<double(double now, int sample)> secondsAt;
    double now = 0;
    double lostSeconds = 0;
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
        return sampleUntilSettled(
            factory, policy,
            {.now = [this] { return now; },
             .sleep = [this](double seconds) { now += seconds; },
             .lostSeconds = [this] { return std::exchange(lostSeconds, 0); }});
    }
};

TEST(Sampling, SpreadIsTheInterquartileRangeOverTheMedian) {
    EXPECT_EQ(timingOf({100, 1, 4, 2, 5}),
              (Timing{4, 0.75, 5, 0, false, 0, {0.25, 0.5, 1, 1.25, 25}}));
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

// Calls of 1 ms, which another program stretches to 5 ms where `isHeld` says so.
Timing timedBeside(const std::function<bool(double now, int sample)>& isHeld, double& endSeconds) {
    ScriptedDevice device;
    device.secondsAt = [&](double now, int sample) {
        const double lost = isHeld(now, sample) ? 4e-3 : 0;
        device.lostSeconds += lost;
        return 1e-3 + lost;
    };
    const Timing timing = device.time();
    endSeconds = device.now;
    return timing;
}

TEST(Sampling, DropsDisturbedSamplesAndWaitsForOtherProgramsToEnd) {
    double endSeconds = 0;
    for (const Timing& timing :
         {timedBeside([](double, int sample) { return sample % 3 > 0; }, endSeconds),
          timedBeside([](double now, int) { return now < 0.8; }, endSeconds)}) {
        EXPECT_DOUBLE_EQ(timing.medianSeconds, 1e-3);
        EXPECT_EQ(timing.quality(), Quality::Noisy);
    }
}

TEST(Sampling, GivesUpInTimeOnABusyMachineAndSaysSo) {
    double endSeconds = 0;
    EXPECT_EQ(timedBeside([](double, int) { return true; }, endSeconds).quality(),
              Quality::Disturbed);
    const SamplingPolicy policy;
    EXPECT_LT(endSeconds, policy.deadlineSeconds + policy.patienceSeconds + 0.2);
}

TEST(Sampling, TheFirstCallIsNeverASample) {
    ScriptedDevice device{[](double, int sample) { return sample == 0 ? 90.0 : 30.0; }};
    EXPECT_EQ(device.time(), (Timing{30, 0, 3, 0, false, 0, {1, 1, 1}}));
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
