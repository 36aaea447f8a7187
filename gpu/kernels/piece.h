#pragma once

#include "core/quant/scales.h"
#include "gpu/kernels/launch.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

// A piece is 16 neighbouring elements of a row, in one thread's registers. Where a kernel passes a
// constant type to these functions, their branches on it fold away.
namespace rafter::gpu {

constexpr int pieceSize = 16;

struct Piece {
    float values[pieceSize];
};

// A piece as it is stored. Fetching is separate from decoding so that several loads can be in
// flight.
struct PackedPiece {
    std::uint32_t words[pieceSize];
};

__host__ __device__ inline bool isWide(DataType type) {
    return type == DataType::Fp32 || type == DataType::Int32;
}

__host__ __device__ inline bool isAligned(const void* address, unsigned bytes) {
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

// Fetches a piece of a 16- or 32-bit type. Elements past the `available` ones are zeros.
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

// A piece after conversion to elements of `bits` bits.
template <int bits>
struct Codes {
    static constexpr int wordCount = pieceSize * bits / 32;
    std::uint32_t words[wordCount];
};

// `encodePair` gives the codes of two neighbours.
template <int bits, typename EncodePair>
__device__ __forceinline__ Codes<bits> encodePairs(const Piece& piece, EncodePair encodePair) {
    Codes<bits> codes{};
#pragma unroll
    for (int index = 0; index < pieceSize; index += 2) {
        const std::uint32_t pair = encodePair(piece.values[index], piece.values[index + 1]);
        codes.words[index * bits / 32] |= pair << (index * bits % 32);
    }
    return codes;
}

// `start` is aligned to 16 bytes, or to 8 for 4-bit codes.
template <int bits>
__device__ __forceinline__ void storeAligned(void* start, const Codes<bits>& codes) {
    const std::uint32_t* words = codes.words;
    if constexpr (bits == 4) {
        *static_cast<uint2*>(start) = uint2{words[0], words[1]};
    } else {
#pragma unroll
        for (int word = 0; word < codes.wordCount; word += 4) {
            static_cast<uint4*>(start)[word / 4] =
                uint4{words[word], words[word + 1], words[word + 2], words[word + 3]};
        }
    }
}

// Only the bytes of the first `count` codes are written. A 4-bit row starts at an even `first`.
template <int bits>
__device__ __forceinline__ void storeCodes(void* data, std::int64_t first, std::int64_t count,
                                           const Codes<bits>& codes) {
    auto* start = static_cast<std::uint8_t*>(data) + first * bits / 8;
    if (count >= pieceSize && isAligned(start, bits == 4 ? 8 : 16))
        return storeAligned(start, codes);
    constexpr int unitBits = bits < 8 ? 8 : bits;
    using Unit = std::conditional_t<bits == 32, std::uint32_t,
                                    std::conditional_t<bits == 16, std::uint16_t, std::uint8_t>>;
    const int storedBits = (count < pieceSize ? static_cast<int>(count) : pieceSize) * bits;
#pragma unroll
    for (int bit = 0; bit < pieceSize * bits; bit += unitBits) {
        if (bit < storedBits)
            reinterpret_cast<Unit*>(start)[bit / unitBits] = codes.words[bit / 32] >> (bit % 32);
    }
}

} // namespace rafter::gpu
