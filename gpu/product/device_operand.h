#pragma once

#include "core/worker/harness.h"
#include "gpu/kernels/cast.h"
#include "gpu/product/product.h"
#include "gpu/rules/tensor_layout.h"
#include <array>

namespace rafter::gpu {

// One input of a product on the device: its data, and the steps that bring it into the form that
// the library reads. It keeps references to its constructor's arguments.
class DeviceOperand {
public:
    // `partner` is the other operand if that is cast first, so that this cast can combine their
    // scales.
    DeviceOperand(Buffers& buffers, const Workload& workload, Pass pass, const OperandLayout& plan,
                  const DeviceOperand* partner = nullptr);

    OperandSlots slots() const;

    // Fills the first buffer set, and converts it to the form that the library reads.
    void prepare();

    // Each is empty if it is not part of the timed work.
    std::optional<Step> layoutStep() const;
    std::optional<Step> amaxStep() const;
    std::optional<Step> castStep() const;

    void poison() const;

    // Fetches the first set's codes and scales, and compares them with the reference quantizer's.
    std::optional<std::string> fetchAndVerify();

    // The values as of the last fetch, without padding and channels-last.
    Values values(bool scaled = true) const;

private:
    std::size_t partCount() const { return m_parts.size() - 1; }
    CastJob job(std::size_t part, int set) const;
    void launchAmaxes(int set) const;
    void launchCasts(int set) const;
    void poisonScales() const;
    void changeLayout(int set, bool toChannelsLast) const;
    const Slot& channelsLastSlot() const { return m_movesCodes ? m_codes : m_source; }
    QuantizedValues fetched(std::size_t part) const;
    std::optional<std::string> verifyPart(std::size_t part) const;

    const Buffers& m_buffers;
    const Workload& m_workload;
    Pass m_pass;
    const OperandLayout& m_plan;
    const DeviceOperand* m_partner;
    std::vector<CastPart> m_parts;
    std::vector<RowPlace> m_rowPlaces;
    bool m_castIsTimed;
    bool m_movesCodes;
    bool m_needsAmax = false;
    std::optional<float> m_staticAmax;

    Slot m_channelsFirst;
    Slot m_source;
    Slot m_codes;
    Slot m_scales;
    Slot m_states;
    Slot m_places;
    Slot m_blockAmaxes;

    std::vector<std::byte> m_hostSource;
    std::vector<std::byte> m_hostCodes;
    std::vector<std::byte> m_hostScales;
    std::vector<CastState> m_hostStates;
    // Hashes of m_hostSource, m_hostCodes and m_hostScales when they last passed.
    std::optional<std::array<std::size_t, 3>> m_verifiedFingerprints;
};

} // namespace rafter::gpu
