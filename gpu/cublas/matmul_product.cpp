#include "core/base/error.h"
#include "gpu/cublas/matmul.h"
#include "gpu/kernels/cast.h"
#include "gpu/runtime/tuning.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace rafter::gpu {
namespace {

// A loop over more shapes than this takes the library's first choice for each.
constexpr std::size_t mostTunedShapes = 8;

class MatmulProduct : public Product {
public:
    MatmulProduct(const Cublas& cublas, Buffers& buffers, const Workload& workload,
                  const PassPlan& plan)
        : m_cublas(cublas), m_buffers(buffers), m_plan(plan),
          m_arithmetic(workload.recipe->arithmetic), m_calls(matmulCalls(plan)),
          m_workspace(buffers.addWorkspace(cublas.workspaceBytes())) {
        for (const MatmulCall& call : m_calls) {
            if (!m_kernels.contains(call.shape))
                m_kernels.emplace(call.shape, Kernel{Matmul(workload, plan, call.shape)});
        }
    }

    ChosenKernel choose(const ProductSlots& slots) override {
        m_slots = slots;
        ChosenKernel chosen{.provider = "cuBLASLt"};
        for (const MatmulCall& call : m_calls) {
            Kernel& kernel = m_kernels.at(call.shape);
            try {
                if (kernel.rank.empty())
                    tune(kernel, call);
            } catch (const Unsupported& refusal) {
                throw Unsupported(
                    knownCublasDefect(m_arithmetic, call.shape.rows, cublasLtGetVersion())
                        .value_or(refusal.what()));
            }
            if (kernel.algorithm)
                chosen.workspaceBytes =
                    std::max<std::int64_t>(chosen.workspaceBytes, kernel.algorithm->workspaceSize);
        }
        const MatmulShape& largest =
            std::ranges::max_element(m_calls, {}, &MatmulCall::shape)->shape;
        chosen.description = fmt::format("{}, {}", layoutName(largest), m_kernels.at(largest).rank);
        if (m_plan.method == Method::MatmulLoop)
            chosen.description =
                fmt::format("loop of {} calls, {}", m_calls.size(), chosen.description);
        return chosen;
    }

    void run(int set) const override {
        for (const MatmulCall& call : m_calls) {
            const Kernel& kernel = m_kernels.at(call.shape);
            kernel.matmul.run(m_cublas, kernel.algorithm, pointersOf(call, set),
                              m_buffers.gpu().stream());
        }
    }

private:
    struct Kernel {
        Matmul matmul;
        MatmulAlgorithm algorithm;
        std::string rank; // empty until one is chosen
    };

    MatmulPointers pointersOf(const MatmulCall& call, int set) const {
        const auto at = [&](const Slot& slot, std::int64_t offset) {
            return m_buffers.at<std::byte>(slot, set) + offset;
        };
        MatmulPointers pointers{.left = at(m_slots.left.elements, call.left.elements),
                                .right = at(m_slots.right.elements, call.right.elements),
                                .output = at(m_slots.output, call.outputOffset),
                                .bias = m_plan.fused.bias ? at(m_slots.bias, 0) : nullptr,
                                .outputMultiplier = m_buffers.at(m_slots.outputMultiplier, set),
                                .workspace = at(m_workspace, 0)};
        if (m_plan.fused.scales) {
            pointers.leftScales = at(m_slots.left.scales, call.left.scales);
            pointers.rightScales = at(m_slots.right.scales, call.right.scales);
        }
        if (m_plan.left.format.scaling.withTensorScale) {
            const CastState* state =
                m_buffers.at<CastState>(m_slots.left.castStates, set) + call.left.part;
            pointers.alpha = &state->alpha;
            pointers.beta = &state->beta;
        }
        return pointers;
    }

    void tune(Kernel& kernel, const MatmulCall& call) const {
        const auto algorithms = kernel.matmul.candidates(m_cublas, pointersOf(call, 0));
        if (algorithms.empty())
            throw Unsupported(
                "cuBLASLt has no kernel for this shape, recipe and output type on this GPU");
        std::vector<Candidate> candidates;
        candidates.reserve(algorithms.size());
        for (const MatmulAlgorithm& algorithm : algorithms) {
            candidates.emplace_back([&, this](int set) {
                kernel.matmul.run(m_cublas, algorithm, pointersOf(call, set),
                                  m_buffers.gpu().stream());
            });
        }
        const bool timed = m_kernels.size() <= mostTunedShapes;
        const std::size_t index = timed ? fastestCandidate(m_buffers, candidates)
                                        : firstThatRuns(m_buffers.gpu(), candidates);
        kernel.algorithm = algorithms[index];
        kernel.rank = !kernel.algorithm ? "the library's own choice"
                      : timed ? fmt::format("heuristic {} of {}", index + 1, algorithms.size())
                              : fmt::format("heuristic {}, not tuned", index + 1);
    }

    const Cublas& m_cublas;
    const Buffers& m_buffers;
    const PassPlan& m_plan;
    Precision m_arithmetic;
    std::vector<MatmulCall> m_calls;
    Slot m_workspace;
    std::map<MatmulShape, Kernel> m_kernels;
    ProductSlots m_slots;
};

} // namespace

std::unique_ptr<Product> makeMatmulProduct(const Cublas& cublas, Buffers& buffers,
                                           const Workload& workload, const PassPlan& plan) {
    return std::make_unique<MatmulProduct>(cublas, buffers, workload, plan);
}

} // namespace rafter::gpu
