#include "gpu/runtime/tuning.h"

#include "gpu/runtime/attempts.h"
#include "gpu/runtime/timer.h"

#include <algorithm>
#include <cmath>

namespace rafter::gpu {
namespace {

struct Contender {
    std::size_t index = 0;
    double seconds = 0;
};

std::vector<Contender> runnable(const Gpu& gpu, std::span<const Candidate> candidates,
                                std::size_t most) {
    std::vector<Contender> found;
    Attempts attempts;
    for (std::size_t index = 0; index < candidates.size() && found.size() < most; ++index) {
        if (attempts.attempt([&] { candidates[index](0); }) == Attempts::Outcome::Worked)
            found.push_back({index});
        gpu.synchronize(); // a fault on the device ends the case
    }
    if (found.empty())
        attempts.giveUp();
    return found;
}

double medianOfThree(GpuTimer& timer, const Candidate& candidate, std::int64_t calls, int sets) {
    const Step step{.run = candidate};
    const Sampler sample = timer.sampler({&step, 1}, calls, sets);
    return timingOf({sample(), sample(), sample()}).medianSeconds;
}

void keepWithin(std::vector<Contender>& contenders, double factor, double extraSeconds) {
    const double best = std::ranges::min(contenders, {}, &Contender::seconds).seconds;
    std::erase_if(contenders, [&](const Contender& contender) {
        return contender.seconds > factor * best + extraSeconds;
    });
}

} // namespace

std::size_t firstThatRuns(const Gpu& gpu, std::span<const Candidate> candidates) {
    return runnable(gpu, candidates, 1).front().index;
}

std::size_t fastestCandidate(const Buffers& buffers, std::span<const Candidate> candidates) {
    std::vector<Contender> contenders = runnable(buffers.gpu(), candidates, candidates.size());
    if (contenders.size() == 1)
        return contenders.front().index;

    // Single calls weed out those that would take long to time properly.
    GpuTimer warm(buffers.gpu());
    for (Contender& contender : contenders)
        contender.seconds = medianOfThree(warm, candidates[contender.index], 1, 1);
    keepWithin(contenders, 2, 10e-6);

    // There and back again, so that a drifting clock favours none.
    GpuTimer timer(buffers.gpu(), buffers.rotation());
    const double callSeconds = std::max(contenders.front().seconds, 1e-6);
    const auto calls = static_cast<std::int64_t>(std::ceil(0.5e-3 / callSeconds));
    const auto timeOf = [&](const Contender& contender) {
        return medianOfThree(timer, candidates[contender.index], calls, buffers.rotation().sets);
    };
    for (Contender& contender : contenders)
        contender.seconds = timeOf(contender);
    keepWithin(contenders, 1.25, 0);
    for (auto contender = contenders.rbegin(); contender != contenders.rend(); ++contender)
        contender->seconds += timeOf(*contender);
    return std::ranges::min(contenders, {}, &Contender::seconds).index;
}

} // namespace rafter::gpu
