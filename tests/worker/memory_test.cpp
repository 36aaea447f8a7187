#include "core/base/error.h"
#include "core/protocol/result_json.h"
#include "core/worker/cgroup.h"
#include "core/worker/memory_budget.h"
#include "tests/support/support.h"

namespace rafter {
namespace {

TEST(Rotation, TwiceTheCachePassesBetweenTwoUsesOfASet) {
    for (const double cache : {32e6, 50e6, 126e6}) {
        for (const double set : {1e5, 3e6, 49e6, 200e6}) {
            const Rotation rotation = planRotation(CacheMode::Cold, set, cache, 80e9, 1 << 20, "");
            EXPECT_GE((rotation.sets - 1) * set, 2 * cache);
            EXPECT_LT((rotation.sets - 2) * set, 2 * cache);
            EXPECT_THAT(rotation.warnings, testing::IsEmpty());
        }
    }
    EXPECT_EQ(planRotation(CacheMode::Warm, 1e5, 50e6, 80e9, 1000, "").sets, 1);
    EXPECT_EQ(planRotation(CacheMode::Cold, 4e9, 50e6, 80e9, 1000, "").sets, 1);
}

TEST(Rotation, SaysWhenItCannotOutgrowTheCache) {
    const Rotation capped = planRotation(CacheMode::Cold, 1e3, 50e6, 80e9, 100, "");
    EXPECT_EQ(capped.sets, 100);
    EXPECT_THAT(capped.warnings, testing::ElementsAre(testing::HasSubstr("not fully cold")));
    EXPECT_EQ(planRotation(CacheMode::Cold, 20e6, 50e6, 50e6, 100, "").sets, 2);
}

TEST(MemoryCheck, RefusesWithBothSizes) {
    const double bytes =
        leastCaseBytes(parseResolved("gemm m=100000 n=100000 k=100000 recipe=bf16"));
    EXPECT_EQ(bytes, 60e9);
    EXPECT_THAT(
        [&] { requireMemory(bytes, 10e9, "the GPU"); },
        testing::ThrowsMessage<Unsupported>(testing::ContainsRegex("60.* GB.* 9.* GB.*the GPU")));
    EXPECT_NO_THROW(requireMemory(bytes, 80e9, "the GPU"));
}

TEST(Cgroup, TheTightestLimitAboveTheProcessCounts) {
    const test::ScratchDirectory root;
    const auto write = [&](const std::string& name, std::string_view text) {
        std::filesystem::create_directories((root / name).parent_path());
        root.write(name, text);
    };
    write("proc/self/cgroup", "0::/jobs/7\n");
    write("sys/fs/cgroup/jobs/7/memory.max", "max\n");
    write("sys/fs/cgroup/jobs/7/cpu.max", "max 100000\n");
    EXPECT_FALSE(cgroupFreeBytes(root.path()));
    EXPECT_FALSE(cgroupProcessors(root.path()));

    write("sys/fs/cgroup/jobs/memory.max", "5000\n");
    write("sys/fs/cgroup/jobs/memory.stat", "anon 1000\nfile 3000\n");
    write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
    EXPECT_EQ(cgroupFreeBytes(root.path()), 4000);
    EXPECT_EQ(cgroupProcessors(root.path()), 2.5);

    write("proc/self/cgroup", "4:memory:/old\n1:cpu,cpuacct:/\n");
    write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "700\n");
    write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    EXPECT_EQ(cgroupFreeBytes(root.path()), 700);
    EXPECT_FALSE(cgroupProcessors(root.path()));
}

} // namespace
} // namespace rafter
