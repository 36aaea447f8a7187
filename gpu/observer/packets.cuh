#pragma once

#include "gpu/kernels/launch.h"
#include "gpu/observer/launchers.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

// What the observers' kernels share: 16-byte loads of any element type, and ranges as keys.
namespace rafter::gpu::observing {

constexpr int blockThreads = 256;
constexpr int blockWarps = blockThreads / warpLanes;
constexpr int packetsInFlight = 4;

template <typename Element>
struct alignas(16) Packet {
    static constexpr int size = 16 / sizeof(Element);
    unsigned words[4];

    __device__ float operator[](int lane) const {
        if constexpr (size == 4) {
            return floatFromBits(words[lane]);
        } else if constexpr (std::is_same_v<Element, __half>) {
            return __half2float(__ushort_as_half(words[lane / 2] >> (lane % 2 * 16)));
        } else {
            return floatFromBits(lane % 2 == 0 ? words[lane / 2] << 16
                                               : words[lane / 2] & 0xffff0000U);
        }
    }

    // Lanes must be set in order.
    __device__ void set(int lane, float value) {
        if constexpr (size == 4) {
            words[lane] = floatBits(value);
        } else {
            const unsigned code = std::is_same_v<Element, __half>
                                      ? __half_as_ushort(__float2half_rn(value))
                                      : __bfloat16_as_ushort(__float2bfloat16_rn(value));
            words[lane / 2] = lane % 2 == 0 ? code : words[lane / 2] | code << 16;
        }
    }

    __device__ bool isAllFinite() const {
        float probe = 0; // zero times NaN or an infinity is NaN
#pragma unroll
        for (int lane = 0; lane < size; ++lane)
            probe = fmaf((*this)[lane], 0, probe);
        return probe == 0;
    }
};

template <typename Element>
__device__ const Packet<Element>* packetsOf(const Element* data) {
    return reinterpret_cast<const Packet<Element>*>(data);
}

// Visits packets first, first + stride, ... below `end`, with several loads under way at once.
template <typename Element, typename OnPacket>
__device__ void forEachPacket(const Element* data, std::int64_t first, std::int64_t end,
                              std::int64_t stride, const OnPacket& onPacket) {
    for (; first + (packetsInFlight - 1) * stride < end; first += packetsInFlight * stride) {
        Packet<Element> loaded[packetsInFlight];
#pragma unroll
        for (int load = 0; load < packetsInFlight; ++load)
            loaded[load] = packetsOf(data)[first + load * stride];
#pragma unroll
        for (int load = 0; load < packetsInFlight; ++load)
            onPacket(loaded[load]);
    }
#pragma unroll 1
    for (; first < end; first += stride) {
        const Packet<Element> loaded = packetsOf(data)[first];
        onPacket(loaded);
    }
}

// Visits one thread's part of the elements [begin, end), which `lanes` threads share: whole
// packets, and the single values at both ends.
template <typename Element, typename OnPacket, typename OnValue>
__device__ void forEachElement(const Element* data, std::int64_t begin, std::int64_t end,
                               std::int64_t lane, std::int64_t lanes, const OnPacket& onPacket,
                               const OnValue& onValue) {
    constexpr int size = Packet<Element>::size;
    const std::int64_t firstPacket = (begin + size - 1) / size;
    const std::int64_t headEnd = firstPacket * size < end ? firstPacket * size : end;
    const std::int64_t tail = end / size * size > headEnd ? end / size * size : headEnd;
    forEachPacket(data, firstPacket + lane, end / size, lanes, onPacket);
#pragma unroll 1
    for (std::int64_t index = begin + lane; index < headEnd; index += lanes)
        onValue(static_cast<float>(data[index]));
#pragma unroll 1
    for (std::int64_t index = tail + lane; index < end; index += lanes)
        onValue(static_cast<float>(data[index]));
}

__device__ inline std::int64_t threadInGrid() {
    return std::int64_t{blockIdx.x} * blockThreads + threadIdx.x;
}

// Maps a float to an unsigned key with the same order. The key of a finite float is above zero.
__device__ inline unsigned keyOf(float value) {
    const unsigned bits = floatBits(value);
    return bits >> 31 ? ~bits : bits | 0x80000000U;
}

__device__ inline float valueOfKey(unsigned key) {
    return floatFromBits(key >> 31 ? key & 0x7fffffffU : ~key);
}

__device__ inline void widenKeys(RangeKeys* keys, ValueRange range) {
    if (range.isEmpty())
        return;
    atomicMax(&keys->low, keyOf(-range.low));
    atomicMax(&keys->high, keyOf(range.high));
}

__device__ inline ValueRange rangeOfKeys(RangeKeys keys) {
    return keys.high == 0 ? ValueRange{} : ValueRange{-valueOfKey(keys.low), valueOfKey(keys.high)};
}

inline unsigned blocksOf(std::int64_t items, std::int64_t itemsPerBlock = blockThreads) {
    return static_cast<unsigned>(ceilDiv(items, itemsPerBlock));
}

// Calls `action` with the batch's data as a pointer to its element type.
template <typename Action>
void withElements(const DeviceBatch& batch, const Action& action) {
    if (batch.type == DataType::Fp16)
        action(static_cast<const __half*>(batch.data));
    else if (batch.type == DataType::Bf16)
        action(static_cast<const __nv_bfloat16*>(batch.data));
    else
        action(static_cast<const float*>(batch.data));
}

} // namespace rafter::gpu::observing
