#include "core/base/units.h"
#include "cpu/product/dnnl_kernel.h"

#include <algorithm>
#include <utility>

namespace rafter::cpu::library {
namespace {

// The operands in the kernel's own layout live in the workspace.
class ReorderingKernel : public Kernel {
public:
    ReorderingKernel(std::shared_ptr<Kernel> inner, Reorders reorders)
        : m_inner(std::move(inner)), m_reorders(std::move(reorders)), m_sizes(m_inner->sizes()) {
        for (const auto& reorder : {m_reorders.left, m_reorders.right, m_reorders.output})
            m_sizes.workspace =
                std::max(m_sizes.workspace, reorder ? reorder->sizes().workspace : 0);
        const auto stage = [&](std::int64_t& bytes, std::int64_t plainBytes) {
            const std::int64_t offset = roundUp(m_sizes.workspace, 256);
            m_sizes.workspace = offset + std::exchange(bytes, plainBytes);
            return offset;
        };
        if (m_reorders.left)
            m_offsets.left = stage(m_sizes.left, m_reorders.left->sizes().left);
        if (m_reorders.right)
            m_offsets.right = stage(m_sizes.right, m_reorders.right->sizes().left);
        if (m_reorders.output)
            m_offsets.output = stage(m_sizes.output, m_reorders.output->sizes().output);
    }

    std::string name() const override { return m_inner->name() + " with reorders"; }
    Sizes sizes() const override { return m_sizes; }

    void run(const Call& call) override {
        const auto brought = [&](Kernel* reorder, const std::byte* data, std::int64_t offset) {
            if (!reorder)
                return data;
            reorder->run(
                {.left = data, .output = call.workspace + offset, .workspace = call.workspace});
            return static_cast<const std::byte*>(call.workspace + offset);
        };
        Call inner = call;
        inner.left = brought(m_reorders.left.get(), call.left, m_offsets.left);
        inner.right = brought(m_reorders.right.get(), call.right, m_offsets.right);
        if (m_reorders.output)
            inner.output = call.workspace + m_offsets.output;
        m_inner->run(inner);
        if (m_reorders.output)
            m_reorders.output->run(
                {.left = inner.output, .output = call.output, .workspace = call.workspace});
    }

    std::vector<std::byte> pack(const std::byte* weights) const override {
        return m_inner->pack(weights);
    }
    std::vector<std::byte> unpack(const std::byte* packed) const override {
        return m_inner->unpack(packed);
    }

private:
    std::shared_ptr<Kernel> m_inner;
    Reorders m_reorders;
    Sizes m_sizes;
    Sizes m_offsets;
};

} // namespace

std::shared_ptr<Kernel> withReorders(std::shared_ptr<Kernel> inner, Reorders reorders) {
    return std::make_shared<ReorderingKernel>(std::move(inner), std::move(reorders));
}

} // namespace rafter::cpu::library
