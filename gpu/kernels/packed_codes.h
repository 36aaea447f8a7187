#pragma once

#include "gpu/kernels/packed.h"
#include "gpu/kernels/piece.h"

#include <bit>

// From 16 bytes of codes to floats. Conversion instructions run at a quarter of the rate of
// arithmetic, or are missing, so the codes are moved into the bits of a float instead.
namespace rafter::gpu {

// What a kernel needs to know of a format when it is compiled.
template <DataType elementType, DataType scaleType>
struct PackedFormat {
    static constexpr DataType element = elementType;
    static constexpr bool isNibble = element == DataType::Int4 || element == DataType::E2m1;
    static constexpr int wordCodes = isNibble ? 8 : 4;
    static constexpr int loadCodes = 4 * wordCodes;
    // The number of scales for one load. Only nvfp4's blocks are shorter than a load.
    static constexpr int loadScales = scaleType == DataType::E4m3 ? 2 : 1;
    // valueAt() gives values divided by this.
    static constexpr float factor =
        element == DataType::E4m3 ? 0x1p8F : (element == DataType::E2m1 ? 0x1p14F : 0x1p23F);

    static __device__ __forceinline__ float valueAt(std::uint32_t word, int index) {
        // An integer's bits are a subnormal float, which a GPU multiplies at full speed. Flipping
        // the code's top bit makes it unsigned, and the multiply-add takes that offset off again.
        if constexpr (element == DataType::Int4) {
            const int shift = index % 4 * 4;
            // After a shift instead, the compiler would flip each code by itself.
            const std::uint32_t half =
                __byte_perm(word ^ 0x88888888U, 0, index < 4 ? 0x4410 : 0x4432);
            return fmaf(floatFromBits(half & 0xfU << shift), 0x1p126F / (1 << shift), -8 / factor);
        } else if constexpr (element == DataType::Int8) {
            const std::uint32_t code = __byte_perm(word ^ 0x80808080U, 0, 0x4440 + index);
            return fmaf(floatFromBits(code), 0x1p126F, -128 / factor);
        } else {
            // Two codes at once become fp16, whose exponent is wider and has the same subnormals.
            const int pair = index % (wordCodes / 2);
            const std::uint32_t top = word << (isNibble ? 12 - 4 * pair : 8 - 8 * pair);
            const std::uint32_t bits =
                (top & 0x80008000U) | (isNibble ? top >> 3 & 0x0e000e00U : top >> 1 & 0x3f803f80U);
            const auto& halves = reinterpret_cast<const __half2&>(bits);
            return index == pair ? __low2float(halves) : __high2float(halves);
        }
    }

    // One-byte scales are positive and normal, except that of a block of zeros.
    static __device__ __forceinline__ float scaleAt(const void* scales, unsigned index) {
        if constexpr (scaleType == DataType::Fp32)
            return __ldg(static_cast<const float*>(scales) + index);
        if constexpr (scaleType == DataType::Bf16)
            return decodeBf16(__ldg(static_cast<const std::uint16_t*>(scales) + index));
        const std::uint32_t code = __ldg(static_cast<const std::uint8_t*>(scales) + index);
        return floatFromBits(scaleType == DataType::E8m0 ? code << 23
                                                         : (code << 20) + (120U << 23));
    }
    static constexpr int scaleBytes =
        scaleType == DataType::Fp32 ? 4 : (scaleType == DataType::Bf16 ? 2 : 1);
};

using Int4Format = PackedFormat<DataType::Int4, DataType::Bf16>;

// Calls `action` with a value of the weights' PackedFormat.
template <typename Action>
void withPackedFormat(const OperandFormat& format, const Action& action) {
    using enum DataType;
    if (format.element == Int4)
        action(Int4Format());
    else if (format.element == Int8)
        action(PackedFormat<Int8, Bf16>());
    else if (format.element == E4m3)
        action(PackedFormat<E4m3, Fp32>());
    else if (format.scaling.type == E8m0)
        action(PackedFormat<E2m1, E8m0>());
    else
        action(PackedFormat<E2m1, E4m3>());
}

// Where the scales of a row's 16-byte loads are: those of load l start at scale number
// (l >> shift) · loadScales.
struct ScaleSteps {
    unsigned perRow = 1;
    unsigned shift = 31;
};

template <typename Format>
ScaleSteps scaleStepsOf(const PackedMatrix& matrix) {
    const Scaling& scaling = matrix.format.scaling;
    if (scaling.granularity != Granularity::Block)
        return {};
    const auto loads = static_cast<unsigned>(ceilDiv(scaling.blockColumns, Format::loadCodes));
    return {static_cast<unsigned>(ceilDiv(matrix.columns, scaling.blockColumns)),
            static_cast<unsigned>(std::countr_zero(loads))};
}

__device__ __forceinline__ std::uint32_t wordOf(const uint4& loaded, int index) {
    return index == 0 ? loaded.x : (index == 1 ? loaded.y : (index == 2 ? loaded.z : loaded.w));
}

} // namespace rafter::gpu
