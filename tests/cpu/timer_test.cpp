#include "core/protocol/result_json.h"
#include "cpu/host/host_timer.h"
#include "tests/support/support.h"

namespace rafter::cpu {
namespace {

class HostTiming : public testing::Test {
protected:
    HostTiming() {
        m_prepared.steps = {{"quantize", "", [this](int set) { m_log += std::to_string(set); }},
                            {"gemm", "", [](int) {}}};
    }

    // The set of each call, and an "e" for each eviction.
    std::string twoSamples(CacheMode cache, std::size_t steps, int sets) {
        m_log.clear();
        HostTimer timer(m_prepared, cache, [this] { m_log += 'e'; });
        const Sampler sample = timer.sampler({m_prepared.steps.data(), steps}, 2, sets);
        sample();
        sample();
        return m_log;
    }

    PreparedCase m_prepared;
    std::string m_log;
};

TEST_F(HostTiming, RotationCarriesOnFromOneSampleToTheNext) {
    EXPECT_EQ(twoSamples(CacheMode::Cold, 2, 3), "0120");
}

TEST_F(HostTiming, AStageAloneIsColdEvenWithOneSet) {
    EXPECT_EQ(twoSamples(CacheMode::Cold, 1, 3), "e012e0");
    EXPECT_EQ(twoSamples(CacheMode::Cold, 1, 1), "e0e0e");
    EXPECT_EQ(twoSamples(CacheMode::Warm, 1, 1), "0000");
}

TEST_F(HostTiming, TracedStagesLieInsideTheirWorkload) {
    const std::vector<TraceEvent> events =
        traceStages(parseResolved("gemm m=8 n=8 k=8 name=layer"), m_prepared);
    ASSERT_GE(events.size(), 3U);
    EXPECT_EQ(events[0].name + " " + events[1].name + " " + events[2].name, "layer quantize gemm");
    EXPECT_EQ(events[1].startSeconds, events[0].startSeconds);
    EXPECT_NEAR(events[1].durationSeconds + events[2].durationSeconds, events[0].durationSeconds,
                1e-9);
}

} // namespace
} // namespace rafter::cpu
