#pragma once

#include <sched.h>

#include <algorithm>
#include <future>
#include <vector>

namespace rafter {

// Calls `work(first, end)` on parts of [0, count), in parallel if the count is large. If several
// parts throw, the exception of the earliest part is rethrown.
template <typename Work>
void inShares(std::size_t count, const Work& work, std::size_t smallestShare = 2000) {
    // New threads inherit this thread's affinity, and a pinned worker has only one core.
    cpu_set_t cores{};
    ::sched_getaffinity(0, sizeof cores, &cores);
    const std::size_t mostShares = std::clamp(CPU_COUNT(&cores), 1, 8);
    const std::size_t shares = std::clamp<std::size_t>(count / smallestShare, 1, mostShares);
    std::vector<std::future<void>> others;
    others.reserve(shares);
    for (std::size_t share = 1; share < shares; ++share)
        others.push_back(std::async(std::launch::async, std::cref(work), share * count / shares,
                                    (share + 1) * count / shares));
    work(std::size_t{0}, count / shares);
    for (std::future<void>& other : others)
        other.get();
}

} // namespace rafter
