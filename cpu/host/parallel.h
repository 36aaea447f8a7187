#pragma once

#include "cpu/host/shares.h"

#include <omp.h>

namespace rafter::cpu {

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
        const IndexRange share =
            evenShare(count, omp_get_thread_num(), omp_get_num_threads(), grain);
        if (share.size() > 0)
            body(share.begin, share.end);
    }
}

} // namespace rafter::cpu
