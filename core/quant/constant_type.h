#pragma once

#include "core/workload/data_type.h"

#include <type_traits>

namespace rafter {

// Calls `action` with the type as a compile-time constant, which takes the casts' switch out of its
// loops. Types of more than 16 bits arrive as Fp32.
template <typename Action>
void withConstantType(DataType type, const Action& action) {
    switch (type) {
    case DataType::Fp16:
        return action(std::integral_constant<DataType, DataType::Fp16>{});
    case DataType::Bf16:
        return action(std::integral_constant<DataType, DataType::Bf16>{});
    case DataType::Int8:
        return action(std::integral_constant<DataType, DataType::Int8>{});
    case DataType::Int4:
        return action(std::integral_constant<DataType, DataType::Int4>{});
    case DataType::E4m3:
        return action(std::integral_constant<DataType, DataType::E4m3>{});
    case DataType::E5m2:
        return action(std::integral_constant<DataType, DataType::E5m2>{});
    case DataType::E2m1:
        return action(std::integral_constant<DataType, DataType::E2m1>{});
    case DataType::E8m0:
        return action(std::integral_constant<DataType, DataType::E8m0>{});
    default:
        return action(std::integral_constant<DataType, DataType::Fp32>{});
    }
}

} // namespace rafter
