#include "core/base/units.h"
#include "core/worker/sampling.h"
#include "cpu/host/pages.h"
#include "cpu/product/library.h"

#include <algorithm>
#include <cmath>

namespace rafter::cpu::library {

std::shared_ptr<Kernel> fastestOf(const Candidates& candidates) {
    constexpr int mostRounds = 6;
    constexpr double mostSeconds = 0.2;
    if (candidates.size() == 1)
        return candidates.front();

    std::int64_t bytes = 0;
    const auto place = [&](std::int64_t Sizes::* part) {
        const std::int64_t offset = bytes;
        for (const auto& kernel : candidates)
            bytes = std::max(bytes, offset + roundUp(kernel->sizes().*part, 256));
        return offset;
    };
    const Sizes at{place(&Sizes::left), place(&Sizes::right), place(&Sizes::output),
                   place(&Sizes::leftScales), place(&Sizes::workspace)};
    Pages pages(bytes);
    pages.fill(std::byte{0});
    std::byte* data = pages.data();
    const Call call{data + at.left, data + at.right, data + at.output,
                    reinterpret_cast<float*>(data + at.leftScales), data + at.workspace};

    std::vector<double> seconds(candidates.size(), INFINITY);
    const double end = steadySeconds() + mostSeconds;
    for (int round = 0; round < mostRounds && steadySeconds() < end; ++round) {
        for (std::size_t index = 0; index < candidates.size(); ++index) {
            const double start = steadySeconds();
            candidates[index]->run(call);
            seconds[index] = std::min(seconds[index], steadySeconds() - start);
        }
    }
    return candidates[std::ranges::min_element(seconds) - seconds.begin()];
}

} // namespace rafter::cpu::library
