#pragma once

#include "core/base/names.h"

#include <cstdint>

namespace rafter {

// How elements are stored.
enum class DataType { Fp64, Fp32, Fp16, Bf16, Int32, Int8, Int4, E4m3, E5m2, E2m1, E8m0 };
const Names& namesOf(DataType);

// Which arithmetic unit multiplies them. Compute roofs carry these names.
enum class Precision { Fp64, Fp32, Tf32, Fp16, Bf16, Int8, Fp8, Fp4 };
const Names& namesOf(Precision);

int bitsOf(DataType type);

// Rows start on byte boundaries, so an odd 4-bit row wastes a nibble.
std::int64_t rowBytes(DataType type, std::int64_t columns);

} // namespace rafter
