#pragma once

#include "gpu/runtime/buffers.h"
#include "gpu/runtime/timer.h"

#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace rafter::gpu {

using Candidate = std::function<void(int set)>;

// Which of a library's kernels for one product is to run.
class Contest {
public:
    // `winner` may be known from an earlier contest.
    Contest(std::size_t candidates, bool timed, std::optional<std::size_t> winner = std::nullopt);

    // Picks the winner, once. In a timed contest it is the fastest over the same rotating buffer
    // sets as the result will use, and otherwise the first. Candidates that throw are skipped; if
    // all do, it throws as Attempts::giveUp() does.
    std::size_t decide(const Buffers& buffers, std::span<const Candidate> candidates);
    std::optional<std::size_t> winner() const { return m_winner; }
    // Drops a winner whose result was wrong. If it was the last candidate, returns false and
    // changes nothing.
    bool disqualifyWinner();

    bool isTimed() const { return m_timed; }

private:
    std::vector<std::size_t> m_remaining;
    std::optional<std::size_t> m_winner;
    bool m_timed;
};

// Times steps that have run before, just well enough to rank them against others. It stops sooner
// if they are far from `bestSeconds`.
double rankingSeconds(const Buffers& buffers, std::span<const Step> steps, Launches launches,
                      double bestSeconds);

} // namespace rafter::gpu
