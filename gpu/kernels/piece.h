#pragma once

#include "core/quant/scales.h"
#include "gpu/kernels/launch.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

// A thread's share of a row: 16 neighbouring elements, in registers. Types are run-time values,
// because a branch that a whole warp takes once a piece costs nothing beside the memory traffic.
namespace rafter::gpu {

constexpr int pieceSize = 16;

struct Piece {
    float values[pieceSize];
};

// As stored. Fetching is apart from decoding so that several loads can be in flight.
struct PackedPiece {
    std::uint32_t words[pieceSize];
};

__host__ __device__ inline bool isWide(DataType type) {
    return type == DataType::Fp32 || type == DataType::Int32;
}

__device__ inline bool isAligned(const void* address, unsigned bytes) {
    return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

template <int firstWord>
__device__ __forceinline__ void fetchWords(PackedPiece& packed, const void* start) {
    const uint4 loaded = static_cast<const uint4*>(start)[firstWord / 4];
    packed.words[firstWord] = loaded.x;
    packed.words[firstWord + 1] = loaded.y;
    packed.words[firstWord + 2] = loaded.z;
    packed.words[firstWord + 3] = loaded.w;
}

// Of a type of 16 or 32 bits. Elements past the `available` ones are zeros.
__device__ __forceinline__ PackedPiece fetchPiece(const void* data, DataType type,
                                                  std::int64_t first, std::int64_t available) {
    PackedPiece packed{};
    if (available <= 0)
        return packed;
    const void* start = static_cast<const char*>(data) + first * (isWide(type) ? 4 : 2);
    if (available >= pieceSize && isAligned(start, 16)) {
        fetchWords<0>(packed, start);
        fetchWords<4>(packed, start);
        if (isWide(type)) {
            fetchWords<8>(packed, start);
            fetchWords<12>(packed, start);
        }
        return packed;
    }
    const int count = available < pieceSize ? static_cast<int>(available) : pieceSize;
#pragma unroll
    for (int index = 0; index < pieceSize; ++index) {
        if (index < count && isWide(type)) {
            packed.words[index] = static_cast<const std::uint32_t*>(start)[index];
        } else if (index < count) {
            const std::uint32_t half = static_cast<const std::uint16_t*>(start)[index];
            packed.words[index / 2] |= half << (index % 2 * 16);
        }
    }
    return packed;
}

template <typename Decode>
__device__ __forceinline__ Piece pieceOf(Decode decode) {
    Piece piece;
#pragma unroll
    for (int index = 0; index < pieceSize; ++index)
        piece.values[index] = decode(index);
    return piece;
}

__device__ __forceinline__ Piece decodePiece(const PackedPiece& packed, DataType type) {
    const std::uint32_t* words = packed.words;
    switch (type) {
    case DataType::Bf16:
        return pieceOf([&](int index) {
            return floatFromBits(index % 2 ? words[index / 2] & 0xffff0000U
                                           : words[index / 2] << 16);
        });
    case DataType::Fp16:
        return pieceOf([&](int index) {
            return __half2float(__ushort_as_half(words[index / 2] >> (index % 2 * 16)));
        });
    case DataType::Int32:
        return pieceOf(
            [&](int index) { return static_cast<float>(static_cast<int>(words[index])); });
    default:
        return pieceOf([&](int index) { return floatFromBits(words[index]); });
    }
}

__device__ __forceinline__ Piece loadPiece(const void* data, DataType type, std::int64_t first,
                                           std::int64_t available) {
    return decodePiece(fetchPiece(data, type, first, available), type);
}

// NaN and infinities are left out.
__device__ __forceinline__ float amaxOf(const Piece& piece) {
    float amax = 0;
#pragma unroll
    for (const float value : piece.values)
        amax = fmaxf(amax, fabsf(value));
    if (isFinite(amax))
        return amax;
    amax = 0;
#pragma unroll
    for (const float value : piece.values)
        amax = isFinite(value) ? fmaxf(amax, fabsf(value)) : amax;
    return amax;
}

__device__ __forceinline__ std::uint32_t encodeFp8Pair(float low, float high, DataType type) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 890
    // Without the instruction, NVIDIA's function goes through double precision.
    return encodeAs(type, low) | encodeAs(type, high) << 8;
#else
    return __nv_cvt_float2_to_fp8x2(float2{low, high}, __NV_SATFINITE,
                                    type == DataType::E4m3 ? __NV_E4M3 : __NV_E5M2);
#endif
}

// As encodeE2m1(), in half the instructions. Adding 2^22 times a magnitude's power of two rounds it
// to one bit of mantissa, and at 2^-126 times its size a float has the bits of its code.
__device__ __forceinline__ std::uint32_t encodeE2m1Quickly(float value) {
    const float magnitude = fminf(fmaxf(fabsf(value), 0.0F), 6.0F);
    const float power = fmaxf(floatFromBits(floatBits(magnitude) & 0x7f800000U), 1.0F);
    const float rounded = fmaf(power, -0x1p22F, fmaf(power, 0x1p22F, magnitude));
    return floatBits(rounded * 0x1p-126F) >> 22 | (floatBits(value) >> 28 & 8U);
}

__device__ __forceinline__ std::uint32_t encodeInt8(float value, int lowest) {
    const int rounded = __float2int_rn(value);
    return static_cast<std::uint32_t>(rounded < lowest ? lowest : (rounded > 127 ? 127 : rounded)) &
           0xffU;
}

// `encodePair` gives the codes of two neighbours. Only the bytes of the first `count` are written.
template <int bits, typename EncodePair>
__device__ __forceinline__ void storeCodes(void* data, std::int64_t first, std::int64_t count,
                                           const Piece& piece, EncodePair encodePair) {
    constexpr int wordCount = pieceSize * bits / 32;
    std::uint32_t words[wordCount] = {};
#pragma unroll
    for (int index = 0; index < pieceSize; index += 2) {
        if constexpr (bits == 32) {
            words[index] = floatBits(piece.values[index]);
            words[index + 1] = floatBits(piece.values[index + 1]);
        } else {
            words[index * bits / 32] |= encodePair(piece.values[index], piece.values[index + 1])
                                        << (index * bits % 32);
        }
    }
    auto* start = static_cast<std::uint8_t*>(data) + first * bits / 8;
    if (count >= pieceSize && isAligned(start, bits == 4 ? 8 : 16)) {
        if constexpr (bits == 4) {
            *reinterpret_cast<uint2*>(start) = uint2{words[0], words[1]};
        } else {
#pragma unroll
            for (int word = 0; word < wordCount; word += 4) {
                reinterpret_cast<uint4*>(start)[word / 4] =
                    uint4{words[word], words[word + 1], words[word + 2], words[word + 3]};
            }
        }
        return;
    }
    constexpr int unitBits = bits < 8 ? 8 : bits;
    using Unit = std::conditional_t<bits == 32, std::uint32_t,
                                    std::conditional_t<bits == 16, std::uint16_t, std::uint8_t>>;
    const int storedBits = (count < pieceSize ? static_cast<int>(count) : pieceSize) * bits;
#pragma unroll
    for (int bit = 0; bit < pieceSize * bits; bit += unitBits) {
        if (bit < storedBits)
            reinterpret_cast<Unit*>(start)[bit / unitBits] = words[bit / 32] >> (bit % 32);
    }
}

// To a type of 8 bits or fewer, saturating. A 4-bit row starts at an even `first`.
__device__ __forceinline__ void storeNarrow(void* data, DataType type, std::int64_t first,
                                            std::int64_t count, const Piece& piece,
                                            int lowestInt8) {
    if (type == DataType::E4m3) {
        storeCodes<8>(data, first, count, piece, [](float low, float high) {
            return encodeFp8Pair(low, high, DataType::E4m3);
        });
    } else if (type == DataType::E5m2) {
        storeCodes<8>(data, first, count, piece, [](float low, float high) {
            return encodeFp8Pair(low, high, DataType::E5m2);
        });
    } else if (type == DataType::E2m1) {
        storeCodes<4>(data, first, count, piece, [](float low, float high) {
            return encodeE2m1Quickly(low) | encodeE2m1Quickly(high) << 4;
        });
    } else {
        storeCodes<8>(data, first, count, piece, [=](float low, float high) {
            return encodeInt8(low, lowestInt8) | encodeInt8(high, lowestInt8) << 8;
        });
    }
}

} // namespace rafter::gpu
