#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>

namespace rafter {

// Calls body(first, end) on each thread's share of [0, count), cut at multiples of `grain`.
// Work on few bytes stays on one thread, where it is done before the others would have woken.
template <typename Body>
void forEachShare(std::int64_t count, std::int64_t bytes, std::int64_t grain, const Body& body) {
    constexpr std::int64_t leastSharedBytes = 32 << 10;
    if (bytes < leastSharedBytes || count <= grain) {
        body(std::int64_t{0}, count);
        return;
    }
#pragma omp parallel
    {
        const std::int64_t grains = (count + grain - 1) / grain;
        const auto startOf = [&](std::int64_t thread) {
            return std::min(count, grains * thread / omp_get_num_threads() * grain);
        };
        const std::int64_t first = startOf(omp_get_thread_num());
        const std::int64_t end = startOf(omp_get_thread_num() + 1);
        if (first < end)
            body(first, end);
    }
}

} // namespace rafter
