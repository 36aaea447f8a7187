#include "gpu/cudnn/graph_product.h"

#include "gpu/runtime/tuning.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace rafter::gpu {
namespace {

constexpr std::size_t mostRememberedGraphs = 512;

class EngineProduct : public Product {
public:
    EngineProduct(Cudnn& cudnn, Buffers& buffers, GraphSpec spec)
        : m_cudnn(cudnn), m_buffers(buffers), m_spec(std::move(spec)) {
        if (const Cudnn::Winner* winner = cudnn.findWinner(m_spec)) {
            m_plans = {winner->plan};
            m_description = winner->description;
        } else {
            m_plans = candidatePlans(m_spec, {cudnn.handle()}, buffers.gpu().freeBytes() / 8);
        }
        m_workspace = buffers.addWorkspace(
            std::ranges::max(m_plans, {}, &BuiltEngine::workspaceBytes).workspaceBytes);
    }

    ChosenKernel choose(const ProductSlots& slots) override {
        m_slots = slots;
        std::vector<Candidate> candidates;
        candidates.reserve(m_plans.size());
        for (const BuiltEngine& plan : m_plans)
            candidates.emplace_back([&, this](int set) { execute(plan, set); });
        m_chosen = fastestCandidate(m_buffers, candidates);

        const BuiltEngine& plan = m_plans[m_chosen];
        if (m_description.empty()) {
            m_description = fmt::format("engine {}{}, candidate {} of {}", plan.choice.engine,
                                        plan.choice.transformsInputs ? ", Winograd or FFT" : "",
                                        m_chosen + 1, m_plans.size());
            m_cudnn.rememberWinner(m_spec, {plan, m_description});
        }
        return {"cuDNN", m_description, plan.workspaceBytes, plan.choice.transformsInputs};
    }

    void run(int set) const override { execute(m_plans[m_chosen], set); }

private:
    void execute(const BuiltEngine& plan, int set) const {
        // In the order of TensorRole.
        const std::array slots{m_slots.left.elements,   m_slots.right.elements, m_slots.output,
                               m_slots.left.scales,     m_slots.right.scales,   m_slots.bias,
                               m_slots.outputMultiplier};
        std::map<TensorRole, void*> tensors;
        const auto bind = [&](TensorRole role) {
            tensors[role] = m_buffers.at(slots.at(static_cast<std::size_t>(role) - 1), set);
        };
        for (const TensorRole role : {TensorRole::Left, TensorRole::Right, TensorRole::Output})
            bind(role);
        for (const PointwiseStep& step : m_spec.chain) {
            if (step.kind != PointwiseKind::Relu)
                bind(step.operand.role);
        }
        executePlan(m_cudnn.handle(), plan, tensors, m_buffers.at(m_workspace, set));
    }

    Cudnn& m_cudnn;
    const Buffers& m_buffers;
    GraphSpec m_spec;
    std::vector<BuiltEngine> m_plans;
    std::size_t m_chosen = 0;
    std::string m_description;
    Slot m_workspace;
    ProductSlots m_slots;
};

} // namespace

Cudnn::Cudnn(const Gpu& gpu) {
    cudnnHandle_t handle = nullptr;
    if (const cudnnStatus_t status = cudnnCreate(&handle))
        throw std::runtime_error("cuDNN cannot start: " + describeCudnnError(status));
    m_handle.reset(handle);
    checkCudnn(cudnnSetStream(handle, gpu.stream()), "cudnnSetStream");
}

const Cudnn::Winner* Cudnn::findWinner(const GraphSpec& spec) const {
    const auto found = m_winners.find(spec);
    return found == m_winners.end() ? nullptr : &found->second;
}

void Cudnn::rememberWinner(const GraphSpec& spec, Winner winner) {
    if (m_winners.size() == mostRememberedGraphs)
        m_winners.clear(); // compiled kernels take device memory
    m_winners.insert_or_assign(spec, std::move(winner));
}

std::unique_ptr<Product> makeGraphProduct(Cudnn& cudnn, Buffers& buffers, GraphSpec spec) {
    return std::make_unique<EngineProduct>(cudnn, buffers, std::move(spec));
}

} // namespace rafter::gpu
