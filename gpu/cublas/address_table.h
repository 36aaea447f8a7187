#pragma once

#include "gpu/product/product.h"
#include "gpu/rules/matmul_calls.h"

#include <array>

namespace rafter::gpu {

// A grouped call reads each group's addresses from arrays on the device. Each buffer set has its
// own arrays.
class AddressTable {
public:
    enum Column { Left, Right, Output, LeftScales, RightScales };

    void attach(Buffers& buffers, std::size_t groups) {
        m_buffers = &buffers;
        for (Slot& column : m_columns)
            column = buffers.add(groups * sizeof(void*));
    }

    void upload(const ProductSlots& slots, const std::vector<MatmulCall>& calls) const {
        for (int set = 0; set < m_buffers->rotation().sets; ++set) {
            const auto fill = [&](Column column, const Slot& slot, const auto& offsetOf) {
                std::vector<std::byte*> addresses;
                addresses.reserve(calls.size());
                for (const MatmulCall& call : calls)
                    addresses.push_back(m_buffers->at<std::byte>(slot, set) + offsetOf(call));
                m_buffers->upload(m_columns[column], std::as_bytes(std::span(addresses)), set);
            };
            fill(Left, slots.left.elements,
                 [](const MatmulCall& call) { return call.left.elements; });
            fill(Right, slots.right.elements,
                 [](const MatmulCall& call) { return call.right.elements; });
            fill(Output, slots.output, [](const MatmulCall& call) { return call.outputOffset; });
            if (slots.left.scales.bytes > 0) {
                fill(LeftScales, slots.left.scales,
                     [](const MatmulCall& call) { return call.left.scales; });
                fill(RightScales, slots.right.scales,
                     [](const MatmulCall& call) { return call.right.scales; });
            }
        }
    }

    void** at(Column column, int set) const { return m_buffers->at<void*>(m_columns[column], set); }

private:
    const Buffers* m_buffers = nullptr;
    std::array<Slot, 5> m_columns;
};

} // namespace rafter::gpu
