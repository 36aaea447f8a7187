#pragma once

#include "gpu/runtime/buffers.h"

#include <functional>

namespace rafter::gpu {

using Candidate = std::function<void(int set)>;

// Both pass over the candidates that throw. If all do, they give up as Attempts does.
std::size_t firstThatRuns(const Gpu& gpu, std::span<const Candidate> candidates);

// Timed as the result will be, over the same rotating sets.
std::size_t fastestCandidate(const Buffers& buffers, std::span<const Candidate> candidates);

} // namespace rafter::gpu
