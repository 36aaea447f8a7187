#include "tests/gpu/shim/shim.h"

#include "tests/support/support.h"

namespace rafter::gpu {
namespace {

__global__ void reverseKernel(int* values, bool withBarrier) {
    __shared__ int staged[256];
    staged[threadIdx.x] = values[threadIdx.x];
    if (withBarrier)
        __syncthreads();
    values[threadIdx.x] = staged[255 - threadIdx.x];
}

__global__ void leaveEarlyKernel() {
    if (threadIdx.x != 7)
        __syncthreads();
}

TEST(Shim, BarriersOrderSharedMemory) {
    std::vector<int> values(256);
    values.front() = 5;
    launch(reverseKernel, 1, 256, Queue{}, values.data(), true);
    EXPECT_EQ(values.back(), 5);
}

TEST(Shim, ReportsAMissingBarrier) {
#ifdef __SANITIZE_THREAD__
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    std::vector<int> values(256);
    EXPECT_DEATH((launch(reverseKernel, 1, 256, Queue{}, values.data(), false), std::abort()),
                 "data race");
#else
    GTEST_SKIP() << "built without ThreadSanitizer";
#endif
}

TEST(Shim, ReportsAThreadThatSkipsABarrier) {
    EXPECT_THROW(launch(leaveEarlyKernel, 1, 64, Queue{}), std::logic_error);
}

} // namespace
} // namespace rafter::gpu
