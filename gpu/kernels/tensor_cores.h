#pragma once

#include "core/workload/data_type.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

// Arithmetic on words that hold two 16-bit floats of `type`, which is bf16 or fp16.
namespace rafter::gpu {

template <DataType type>
struct Pairs {
    static constexpr bool isBf16 = type == DataType::Bf16;
    using Pair = std::conditional_t<isBf16, __nv_bfloat162, __half2>;
    using RawPair = std::conditional_t<isBf16, __nv_bfloat162_raw, __half2_raw>;

    static __device__ __forceinline__ Pair of(std::uint32_t word) {
        RawPair raw;
        std::memcpy(&raw, &word, sizeof word);
        return raw;
    }

    static __device__ __forceinline__ std::uint32_t wordOf(RawPair pair) {
        std::uint32_t word = 0;
        std::memcpy(&word, &pair, sizeof word);
        return word;
    }

    static __device__ __forceinline__ std::uint32_t twice(float value) {
        if constexpr (isBf16)
            return wordOf(__float2bfloat162_rn(value));
        else
            return wordOf(__float2half2_rn(value));
    }

    static __device__ __forceinline__ std::uint32_t minus(std::uint32_t left, std::uint32_t right) {
        return wordOf(__hsub2(of(left), of(right)));
    }

    static __device__ __forceinline__ std::uint32_t times(std::uint32_t left, std::uint32_t right) {
        return wordOf(__hmul2(of(left), of(right)));
    }
};

#ifdef __CUDACC__

// A warp adds the product of a 16×16 and a 16×8 matrix to 16×8 sums. With g = lane / 4 and
// t = lane % 4, a lane holds four of the terms, the same ones for every g:
//   left:  two of them in row g, then in row g + 8, and then the other two likewise
//   right: the first two and the other two, in column g
//   sums:  columns 2t and 2t + 1 of row g, then of row g + 8
template <DataType type>
__device__ __forceinline__ void multiplyTiles(float (&sums)[4], const std::uint32_t (&left)[4],
                                              const std::uint32_t (&right)[2]) {
#define RAFTER_MMA(types)                                                                          \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." types ".f32 "                                     \
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                          \
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                               \
        : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]))
#if __CUDA_ARCH__ >= 800
    if constexpr (type == DataType::Bf16)
        RAFTER_MMA("bf16.bf16");
    else
        RAFTER_MMA("f16.f16");
#else
    __trap(); // the rules offer no such kernel before Ampere
#endif
#undef RAFTER_MMA
}

// Computes (word & mask) ^ bits in one instruction. The compiler would take two, for two constants.
template <std::uint32_t mask, std::uint32_t bits>
__device__ __forceinline__ std::uint32_t maskedAndFlipped(std::uint32_t word) {
    asm("lop3.b32 %0, %0, %1, %2, 0x6a;" : "+r"(word) : "n"(mask), "n"(bits));
    return word;
}

#endif

} // namespace rafter::gpu
