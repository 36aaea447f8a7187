#include "gpu/product/packed_products.h"

#include "core/base/units.h"
#include "gpu/product/packed_weights.h"
#include "gpu/runtime/tuning.h"

#include <fmt/format.h>

namespace rafter::gpu {
namespace {

std::vector<FewRowsShape> shapesFor(const Gpu& gpu, const PassPlan& plan) {
    const std::int64_t bytes = rowBytes(plan.right.format.element, plan.right.source.columns);
    if (plan.method == Method::TensorRows)
        return tensorRowsShapes(plan.left.source, bytes);
    return fewRowsShapes(plan.left.source, plan.output.columns, bytes, gpu.queue().multiprocessors);
}

class FewRowsProduct : public Product {
public:
    FewRowsProduct(const Gpu& gpu, const PassPlan& plan, bool tunes)
        : m_plan(plan), m_shapes(shapesFor(gpu, plan)), m_contest(m_shapes.size(), tunes) {}

    // One matrix's tiles follow from their number, which spares each block a wait for memory.
    void attach(Buffers& buffers) override {
        m_buffers = &buffers;
        const TensorLayout& input = m_plan.left.source;
        for (const FewRowsShape& shape : m_shapes) {
            const FewRowsTiling tiling = tilingOf(input, shape.tileRows);
            const std::size_t listed = input.spans.size() > 1 ? tiling.tileCount : 0;
            m_tiles[shape.tileRows] = {tiling, buffers.addShared(listed * sizeof(RowTile))};
        }
    }

    ChosenKernel choose(const ProductSlots& slots) override {
        m_slots = slots;
        for (const auto& [tileRows, tiles] : m_tiles) {
            if (const auto all = rowTilesOf(m_plan.left.source, tileRows); tiles.list.bytes > 0)
                m_buffers->upload(tiles.list, std::as_bytes(std::span(all)));
        }
        std::vector<Candidate> candidates;
        candidates.reserve(m_shapes.size());
        for (const FewRowsShape& shape : m_shapes)
            candidates.emplace_back([&shape, this](int set) { launch(shape, set); });
        m_chosen = m_shapes[m_contest.decide(*m_buffers, candidates)];
        return {.provider = m_plan.provider(),
                .description = fmt::format("kernel for few rows{}, {} on each tile of {}×{}",
                                           usesTensorCores() ? " on tensor cores" : "",
                                           countOf(m_chosen.warps, "warp"), m_chosen.tileRows,
                                           tileChannelsOf(m_chosen.tileRows))};
    }

    void run(int set) const override { launch(m_chosen, set); }
    bool dropChosen() override { return m_contest.disqualifyWinner(); }

private:
    struct Tiles {
        FewRowsTiling tiling;
        Slot list;
    };

    bool usesTensorCores() const { return m_plan.method == Method::TensorRows; }

    void launch(const FewRowsShape& shape, int set) const {
        const Tiles& tiles = m_tiles.at(shape.tileRows);
        (usesTensorCores() ? launchTensorRows : launchFewRows)(
            m_buffers->gpu().queue(),
            {.weights = packedMatrixOf(*m_buffers, m_plan.right, m_slots.right, set),
             .channels = m_plan.output.columns,
             .inputType = m_plan.left.format.element,
             .input = m_buffers->at(m_slots.left.elements, set),
             .inputScales = m_buffers->at<float>(m_slots.left.scales, set),
             .tiling = tiles.tiling,
             .tiles = m_buffers->at<RowTile>(tiles.list, set),
             .warps = shape.warps,
             .bias = m_plan.fused.bias ? m_buffers->at<float>(m_slots.bias, set) : nullptr,
             .relu = m_plan.fused.relu,
             .outputType = m_plan.productType,
             .output = m_buffers->at(m_slots.output, set)});
    }

    const PassPlan& m_plan;
    std::vector<FewRowsShape> m_shapes;
    Contest m_contest;
    FewRowsShape m_chosen;
    std::map<int, Tiles> m_tiles; // by their rows
    const Buffers* m_buffers = nullptr;
    ProductSlots m_slots;
};

class UnpackingProduct : public Product {
public:
    UnpackingProduct(const Workload& workload, const PassPlan& plan, const ProductMaker& makeWide)
        : m_plan(plan), m_wideWorkload(widened(workload)), m_type(m_wideWorkload.in.value()),
          m_widePlan(widened(plan, m_type)), m_wide(makeWide(m_wideWorkload, m_widePlan)) {}

    // As in a model, all layers unpack into the same memory.
    void attach(Buffers& buffers) override {
        m_buffers = &buffers;
        m_weights = buffers.addWorkspace(m_plan.right.source.storedBytes(m_type));
        m_inputs = buffers.addWorkspace(
            m_plan.left.isQuantized() ? m_plan.left.source.storedBytes(m_type) : 0);
        m_wide->attach(buffers);
    }

    ChosenKernel choose(const ProductSlots& slots) override {
        m_slots = slots;
        ProductSlots wide = slots;
        wide.right = {m_weights};
        if (m_plan.left.isQuantized())
            wide.left = {m_inputs};
        unpack(0); // a library is tuned on real values, since zeros draw less power
        ChosenKernel chosen = m_wide->choose(wide);
        chosen.description =
            fmt::format("unpacked to {}, then {}", nameOf(m_type), chosen.description);
        chosen.workspaceBytes += m_weights.bytes + m_inputs.bytes;
        return chosen;
    }

    void run(int set) const override {
        unpack(set);
        m_wide->run(set);
    }

    bool dropChosen() override { return m_wide->dropChosen(); }

private:
    void unpack(int set) const {
        const Queue queue = m_buffers->gpu().queue();
        launchUnpack(queue, packedMatrixOf(*m_buffers, m_plan.right, m_slots.right, set), m_type,
                     m_buffers->at(m_weights, set));
        if (m_plan.left.isQuantized())
            launchUnpack(queue, packedMatrixOf(*m_buffers, m_plan.left, m_slots.left, set), m_type,
                         m_buffers->at(m_inputs, set));
    }

    const PassPlan& m_plan;
    Workload m_wideWorkload;
    DataType m_type;
    PassPlan m_widePlan;
    std::unique_ptr<Product> m_wide;
    const Buffers* m_buffers = nullptr;
    Slot m_weights;
    Slot m_inputs;
    ProductSlots m_slots;
};

} // namespace

std::unique_ptr<Product> makeFewRowsProduct(const Gpu& gpu, const PassPlan& plan, bool tunes) {
    return std::make_unique<FewRowsProduct>(gpu, plan, tunes);
}

std::unique_ptr<Product> makeUnpackingProduct(const Workload& workload, const PassPlan& plan,
                                              const ProductMaker& makeWide) {
    return std::make_unique<UnpackingProduct>(workload, plan, makeWide);
}

} // namespace rafter::gpu
