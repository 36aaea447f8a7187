#include "gpu/cublas/matmul.h"
#include "gpu/runtime/tuning.h"

#include <fmt/format.h>

namespace rafter::gpu {
namespace {

// Every matrix is a group of one. The shapes stay on the host, and the addresses go on the device.
class GroupedProduct : public Product {
public:
    GroupedProduct(const Cublas& cublas, Buffers& buffers, const Workload& workload,
                   const PassPlan& plan)
        : m_cublas(cublas), m_buffers(buffers), m_arithmetic(workload.recipe->arithmetic),
          m_calls(matmulCalls(plan)), m_workspace(buffers.addWorkspace(cublas.workspaceBytes())),
          m_addresses(buffers.add(3 * m_calls.size() * sizeof(void*))),
          m_groupSizes(m_calls.size(), 1) {
        const auto* one = static_cast<const std::byte*>(unitScalarsOf(m_arithmetic).one);
        const std::size_t scalarBytes =
            m_arithmetic == Precision::Fp64 ? sizeof(double) : sizeof(float);
        for (const MatmulCall& call : m_calls) {
            // As in Matmul, A is the right operand.
            const MatmulShape& shape = call.shape;
            m_operationsA.push_back(shape.right.alongDepth ? CUBLAS_OP_T : CUBLAS_OP_N);
            m_operationsB.push_back(shape.left.alongDepth ? CUBLAS_OP_N : CUBLAS_OP_T);
            m_columns.push_back(static_cast<int>(shape.columns));
            m_rows.push_back(static_cast<int>(shape.rows));
            m_depths.push_back(static_cast<int>(shape.depth));
            m_stridesA.push_back(static_cast<int>(shape.right.stride));
            m_stridesB.push_back(static_cast<int>(shape.left.stride));
            m_alphas.insert(m_alphas.end(), one, one + scalarBytes);
        }
        m_betas.resize(m_alphas.size());
    }

    ChosenKernel choose(const ProductSlots& slots) override {
        const std::size_t count = m_calls.size();
        std::vector<std::byte*> addresses(3 * count);
        for (int set = 0; set < m_buffers.rotation().sets; ++set) {
            for (std::size_t index = 0; index < count; ++index) {
                const MatmulCall& call = m_calls[index];
                addresses[index] =
                    m_buffers.at<std::byte>(slots.right.elements, set) + call.right.elements;
                addresses[count + index] =
                    m_buffers.at<std::byte>(slots.left.elements, set) + call.left.elements;
                addresses[2 * count + index] =
                    m_buffers.at<std::byte>(slots.output, set) + call.outputOffset;
            }
            m_buffers.upload(m_addresses, std::as_bytes(std::span(addresses)), set);
        }
        const Candidate only = [this](int set) { run(set); };
        firstThatRuns(m_buffers.gpu(), {&only, 1});
        // Nothing promises that a graph would keep the shapes that the call copies from the host.
        return {.provider = "cuBLAS",
                .description = fmt::format("cublasGemmGroupedBatchedEx, {} groups, {}", count,
                                           layoutName(m_calls.front().shape)),
                .workspaceBytes = m_workspace.bytes,
                .canBeCaptured = false};
    }

    void run(int set) const override {
        const auto count = static_cast<int>(m_calls.size());
        void* const* addresses = m_buffers.at<void*>(m_addresses, set);
        const cudaDataType_t type = cudaTypeOf(m_calls.front().shape.output.type);
        checkCublas(cublasSetWorkspace(m_cublas.handle(), m_buffers.at(m_workspace, set),
                                       m_workspace.bytes),
                    "cublasSetWorkspace");
        checkCublas(cublasGemmGroupedBatchedEx(
                        m_cublas.handle(), m_operationsA.data(), m_operationsB.data(),
                        m_columns.data(), m_rows.data(), m_depths.data(), m_alphas.data(),
                        addresses, type, m_stridesA.data(), addresses + count, type,
                        m_stridesB.data(), m_betas.data(), addresses + 2 * count, type,
                        m_columns.data(), count, m_groupSizes.data(), computeTypeOf(m_arithmetic)),
                    "cublasGemmGroupedBatchedEx");
    }

private:
    const Cublas& m_cublas;
    const Buffers& m_buffers;
    Precision m_arithmetic;
    std::vector<MatmulCall> m_calls;
    Slot m_workspace;
    Slot m_addresses;

    std::vector<int> m_groupSizes;
    std::vector<cublasOperation_t> m_operationsA;
    std::vector<cublasOperation_t> m_operationsB;
    std::vector<int> m_columns;
    std::vector<int> m_rows;
    std::vector<int> m_depths;
    std::vector<int> m_stridesA;
    std::vector<int> m_stridesB;
    std::vector<std::byte> m_alphas;
    std::vector<std::byte> m_betas;
};

} // namespace

std::unique_ptr<Product> makeGroupedProduct(const Cublas& cublas, Buffers& buffers,
                                            const Workload& workload, const PassPlan& plan) {
    return std::make_unique<GroupedProduct>(cublas, buffers, workload, plan);
}

} // namespace rafter::gpu
