#pragma once

#include "core/worker/harness.h"
#include "core/worker/verify.h"
#include "gpu/kernels/epilogue.h"
#include "gpu/product/product.h"
#include "gpu/rules/pass_plan.h"

namespace rafter::gpu {

// The output side of a product on the device: our epilogue passes, and the change back to
// channels-first. It keeps references to its constructor's arguments.
class DeviceOutput {
public:
    DeviceOutput(Buffers& buffers, const Workload& workload, const PassPlan& plan,
                 const OperandSlots& left, const OperandSlots& right);

    const ProductSlots& slots() const { return m_slots; }
    std::span<const float> bias() const { return m_bias; }

    // Fills the first set. A requantized output's codes are its values over `outputScale`.
    void prepare(float outputScale);

    std::vector<Step> steps() const;
    void poison() const;

    // Fetches the first set's output, and completes `check` with it.
    std::optional<std::string> verify(ProductCheck check);

private:
    EpilogueJob job(std::size_t index, int set) const;
    void changeToChannelsFirst(int set) const;

    const Buffers& m_buffers;
    const Workload& m_workload;
    const PassPlan& m_plan;
    std::vector<float> m_bias;
    std::vector<RowPlace> m_rowPlaces;
    float m_outputMultiplier = 1;

    ProductSlots m_slots;
    std::vector<Slot> m_results; // the product's, then that of each epilogue pass
    Slot m_places;
    Slot m_channelsFirst;
    std::optional<std::size_t> m_verifiedFingerprint;
};

} // namespace rafter::gpu
