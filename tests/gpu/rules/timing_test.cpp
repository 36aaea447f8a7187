#include "core/base/error.h"
#include "gpu/rules/clocks.h"
#include "gpu/rules/rotation.h"
#include "gpu/rules/trace_timeline.h"
#include "tests/support/support.h"

namespace rafter::gpu {
namespace {

constexpr std::int64_t megabyte = 1'000'000;

DeviceRotation coldRotation(const MemoryNeed& need, std::int64_t l2Bytes = 50 * megabyte) {
    return planDeviceRotation(need, CacheMode::Cold, l2Bytes, 80'000 * megabyte);
}

TEST(Rotation, FollowsTheQueriedCache) {
    EXPECT_EQ(coldRotation({.setBytes = 10 * megabyte}).sets, 11);
    EXPECT_EQ(coldRotation({.setBytes = 10 * megabyte}, 126 * megabyte).sets, 27);
    EXPECT_FALSE(coldRotation({.setBytes = 10 * megabyte}).sweepsCache);
    EXPECT_EQ(
        planDeviceRotation({.setBytes = megabyte}, CacheMode::Warm, 50 * megabyte, 1000 * megabyte)
            .sets,
        1);
}

TEST(Rotation, KeepsTheLightestStageColdToo) {
    EXPECT_EQ(coldRotation({.setBytes = 100 * megabyte, .stageBytes = 10 * megabyte}).sets, 11);
}

TEST(Rotation, SweepsTheCacheWhereSetsAreTooSmallToEvictEachOther) {
    EXPECT_TRUE(coldRotation({.setBytes = 4096}).sweepsCache);
}

TEST(Rotation, SweepsForAStageThatTooFewSetsWouldLeaveInTheCache) {
    const MemoryNeed need{.setBytes = 240 * megabyte, .stageBytes = 1'500'000};
    const DeviceRotation rotation = coldRotation(need);
    EXPECT_EQ(rotation.sets, 16);
    EXPECT_TRUE(rotation.sweepsFor(1.5e6));
    EXPECT_FALSE(rotation.sweepsFor(240e6));
    EXPECT_FALSE(rotation.sweepsFor(1e5));
    EXPECT_FALSE(planDeviceRotation(need, CacheMode::Warm, 50 * megabyte, 80'000 * megabyte)
                     .sweepsFor(1.5e6));
}

TEST(Rotation, StaysWithinMemory) {
    EXPECT_EQ(coldRotation({.setBytes = 50'000 * megabyte}).sets, 1);
    EXPECT_THROW(coldRotation({.setBytes = 50'000 * megabyte, .sharedBytes = 30'000 * megabyte}),
                 Unsupported);
}

TEST(Clocks, IdlenessIsNoThrottling) {
    EXPECT_EQ(throttleReason(0x01), "");
    EXPECT_EQ(throttleReason(0x24), "the power limit and temperature");
}

TEST(TraceEvents, KernelsFallUnderTheirStageAndCall) {
    const std::vector<StageLaunches> stages{{"quantize", 1}, {"gemm", 2}};
    std::vector<TraceEvent> kernels;
    kernels.reserve(6);
    for (int index = 0; index < 6; ++index)
        kernels.push_back({"kernel", "kernel", 10.0 * index, 4});
    const std::vector<TraceEvent> events = enclosingEvents("layer", stages, kernels);
    ASSERT_EQ(events.size(), 6);
    const auto fields = [&](int index) {
        return std::tuple(events[index].name, events[index].startSeconds,
                          events[index].durationSeconds);
    };
    EXPECT_EQ(fields(3), std::tuple("layer", 30, 24));
    EXPECT_EQ(fields(5), std::tuple("gemm", 40, 14));
    kernels.pop_back();
    EXPECT_THROW(enclosingEvents("layer", stages, kernels), Unsupported);
}

} // namespace
} // namespace rafter::gpu
