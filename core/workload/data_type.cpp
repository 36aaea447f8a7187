#include "core/workload/data_type.h"

#include "core/base/units.h"

#include <array>

namespace rafter {

const Names& namesOf(DataType) {
    static const Names names = {"fp64", "fp32", "fp16", "bf16", "int32", "int8",
                                "int4", "e4m3", "e5m2", "e2m1", "e8m0"};
    return names;
}

const Names& namesOf(Precision) {
    static const Names names = {"fp64", "fp32", "tf32", "fp16", "bf16", "int8", "fp8", "fp4"};
    return names;
}

int bitsOf(DataType type) {
    constexpr std::array bits = {64, 32, 16, 16, 32, 8, 4, 8, 8, 4, 8};
    return bits.at(static_cast<std::size_t>(type));
}

std::int64_t rowBytes(DataType type, std::int64_t columns) {
    return ceilDiv(columns * bitsOf(type), 8);
}

} // namespace rafter
