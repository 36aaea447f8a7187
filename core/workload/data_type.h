#pragma once

#include "core/base/names.h"

#include <cstdint>

namespace rafter {

// How elements are stored.
enum class DataType { Fp64, Fp32, Fp16, Bf16, Int32, Int8, Int4, E4m3, E5m2, E2m1, E8m0 };
template <>
inline const Names enumNames<DataType> = {"fp64", "fp32", "fp16", "bf16", "int32", "int8",
                                          "int4", "e4m3", "e5m2", "e2m1", "e8m0"};

// Which arithmetic unit multiplies them. Compute roofs carry these names.
enum class Precision { Fp64, Fp32, Tf32, Fp16, Bf16, Int8, Fp8, Fp4 };
template <>
inline const Names enumNames<Precision> = {"fp64", "fp32", "tf32", "fp16",
                                           "bf16", "int8", "fp8",  "fp4"};

int bitsOf(DataType type);

// Rows start on byte boundaries, so an odd 4-bit row wastes a nibble.
std::int64_t rowBytes(DataType type, std::int64_t columns);

} // namespace rafter
