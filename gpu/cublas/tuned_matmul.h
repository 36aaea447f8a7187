#pragma once

#include "core/base/error.h"
#include "gpu/cublas/matmul.h"
#include "gpu/runtime/tuning.h"

#include <fmt/format.h>

namespace rafter::gpu {

// cuBLASLt's candidates for one shape, and which of them runs.
class TunedMatmul {
public:
    using PointersOfSet = std::function<MatmulPointers(int set)>;

    // Chooses the algorithm, once. Throws Unsupported if the library has no candidate.
    void tune(const Cublas& cublas, const Buffers& buffers, const Matmul& matmul,
              const PointersOfSet& pointers, bool timed) {
        if (!m_contest) {
            m_algorithms = matmul.candidates(cublas, pointers(0));
            if (m_algorithms.empty())
                throw Unsupported(
                    "cuBLASLt has no kernel for this shape, recipe and output type on this GPU");
            m_contest.emplace(m_algorithms.size(), timed);
        }
        std::vector<Candidate> candidates;
        candidates.reserve(m_algorithms.size());
        for (const MatmulAlgorithm& each : m_algorithms) {
            candidates.emplace_back(
                [&](int set) { matmul.run(cublas, each, pointers(set), buffers.gpu().stream()); });
        }
        m_chosen = m_contest->decide(buffers, candidates);
    }

    const MatmulAlgorithm& algorithm() const { return m_algorithms[m_chosen]; }
    std::int64_t workspaceBytes() const {
        return static_cast<std::int64_t>(
            algorithm().value_or(cublasLtMatmulHeuristicResult_t{}).workspaceSize);
    }
    bool dropChosen() { return m_contest && m_contest->disqualifyWinner(); }

    std::string rank() const {
        if (!algorithm())
            return "the library's own choice";
        return m_contest && m_contest->isTimed()
                   ? fmt::format("heuristic {} of {}", m_chosen + 1, m_algorithms.size())
                   : fmt::format("heuristic {}, not tuned", m_chosen + 1);
    }

private:
    std::vector<MatmulAlgorithm> m_algorithms;
    std::optional<Contest> m_contest;
    std::size_t m_chosen = 0;
};

} // namespace rafter::gpu
