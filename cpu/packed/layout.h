#pragma once

#include "core/quant/quantize.h"
#include "cpu/packed/kernels.h"

namespace rafter::cpu::packed {

// One matrix of weights as the kernels read it: the codes of every panel, and then their scales.
// Channels and terms are padded with zeros.
class PackedLayout {
public:
    PackedLayout(const Recipe& recipe, std::int64_t channels, std::int64_t terms);

    std::int64_t channels() const { return m_channels; }
    std::int64_t terms() const { return m_terms; }
    std::int64_t channelGrain() const { return panelsAtOnce * m_panelChannels; }
    std::int64_t bytes() const { return m_all.count * (m_all.codeBytes + m_all.scaleBytes); }

    // Packs the rows of `weights` from `firstRow` on, into bytes() bytes that are zero.
    void pack(const QuantizedMatrix& weights, std::int64_t firstRow, std::byte* packed) const;

    // `firstChannel` is a multiple of channelGrain().
    Panels panelsOf(const std::byte* packed, std::int64_t firstChannel, std::int64_t count) const;

private:
    void packCodes(const std::byte* row, std::int64_t channel, std::byte* packed) const;

    std::int64_t m_channels;
    std::int64_t m_terms;
    std::int64_t m_lanes;
    std::int64_t m_panelChannels;
    bool m_addsEight; // the integer kernel needs unsigned weights
    Panels m_all;     // without its pointers
};

} // namespace rafter::cpu::packed
