#pragma once

#include <string_view>
#include <vector>

namespace rafter::gpu {

// A case is verified before and after its timing. Verifying takes far longer than the GPU's work,
// so the second check only compares a hash with that of the bytes that passed.
template <typename Element>
std::size_t fingerprintOf(const std::vector<Element>& elements) {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(Element)});
}

} // namespace rafter::gpu
