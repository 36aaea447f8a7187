#include "gpu/kernels/idle.h"

#include "gpu/kernels/launch.h"

namespace rafter::gpu {
namespace {

constexpr unsigned napNanoseconds = 2'000;
// Processes take turns of a millisecond or so; a nap never takes nearly as long.
constexpr std::int64_t shortestTurnNanoseconds = 100'000;

__global__ void idleKernel(std::int64_t nanoseconds, float* lostShare) {
    const std::int64_t start = deviceNanoseconds();
    std::int64_t now = start;
    std::int64_t lost = 0;
    do {
        const std::int64_t before = now;
        __nanosleep(napNanoseconds);
        now = deviceNanoseconds();
        if (now - before > shortestTurnNanoseconds)
            lost += now - before;
    } while (now - start < nanoseconds);
    if (lostShare)
        *lostShare = static_cast<float>(lost) / static_cast<float>(now - start);
}

} // namespace

void launchIdle(const Queue& queue, double seconds, float* lostShare) {
    launch(idleKernel, 1, 1, queue, static_cast<std::int64_t>(seconds * 1e9), lostShare);
}

} // namespace rafter::gpu
