#include "core/workload/data_type.h"

#include "core/base/units.h"

#include <array>

namespace rafter {

int bitsOf(DataType type) {
    constexpr std::array bits = {64, 32, 16, 16, 32, 8, 4, 8, 8, 4, 8};
    return bits.at(static_cast<std::size_t>(type));
}

std::int64_t rowBytes(DataType type, std::int64_t columns) {
    return ceilDiv(columns * bitsOf(type), 8);
}

} // namespace rafter
