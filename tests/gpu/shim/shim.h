#pragma once

// CUDA's language for an ordinary compiler. Include it first, and then a .cu file.

#include "gpu/kernels/queue.h"
#include "tests/gpu/shim/scheduler.h"

// NVIDIA's conversions have host versions, which these must see before the keywords change.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

#undef __shared__
#define __shared__ static
#undef __launch_bounds__
#define __launch_bounds__(...)

#define threadIdx (::rafter::shim::position().thread)
#define blockIdx (::rafter::shim::position().block)
#define blockDim (::rafter::shim::position().blockSize)
#define gridDim (::rafter::shim::position().gridSize)

namespace rafter::gpu {

template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, const Queue& queue,
            Arguments... arguments) {
    shim::logLaunch(queue.stream, reinterpret_cast<const void*>(kernel), grid, block);
    shim::enqueue(queue.stream, [=] { shim::runGrid(grid, block, [&] { kernel(arguments...); }); });
}

// Time passes only when it is read, so nothing waits and nothing is disturbed.
inline std::int64_t deviceNanoseconds() {
    static thread_local std::int64_t now = 0;
    return now += 50'000;
}

} // namespace rafter::gpu

inline void __nanosleep(unsigned) {}

inline void __syncthreads() {
    rafter::shim::synchronizeBlock();
}

inline void __syncwarp() {
    rafter::shim::synchronizeWarp();
}

// Blocks run in order, and each sees all that the earlier ones wrote.
inline void __threadfence() {}

template <typename Value>
Value __shfl_sync(unsigned mask, Value value, int sourceLane) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof(value));
    bits = rafter::shim::exchange(mask, bits, sourceLane % 32);
    std::memcpy(&value, &bits, sizeof(value));
    return value;
}

template <typename Value>
Value __shfl_xor_sync(unsigned mask, Value value, int laneMask) {
    return __shfl_sync(mask, value, rafter::shim::lane() ^ laneMask);
}

template <typename Value>
Value __shfl_down_sync(unsigned mask, Value value, int distance) {
    const int lane = rafter::shim::lane();
    return __shfl_sync(mask, value, lane + distance < 32 ? lane + distance : lane);
}

template <typename Value>
Value __ldg(const Value* address) {
    return *address;
}

template <typename Value>
Value __ldcg(const Value* address) {
    return *address;
}

template <typename Value, typename Change>
Value atomicUpdate(Value* address, Change change) {
    const std::atomic_ref<Value> target(*address);
    Value old = target.load(std::memory_order_relaxed);
    while (!target.compare_exchange_weak(old, change(old), std::memory_order_relaxed)) {
    }
    return old;
}

template <typename Value>
Value atomicAdd(Value* address, std::type_identity_t<Value> value) {
    return atomicUpdate(address, [=](Value old) { return old + value; });
}

template <typename Value>
Value atomicMax(Value* address, std::type_identity_t<Value> value) {
    return atomicUpdate(address, [=](Value old) { return std::max(old, value); });
}

template <typename Value>
Value atomicMin(Value* address, std::type_identity_t<Value> value) {
    return atomicUpdate(address, [=](Value old) { return std::min(old, value); });
}

template <typename Value>
Value atomicExch(Value* address, std::type_identity_t<Value> value) {
    return atomicUpdate(address, [=](Value) { return value; });
}

inline unsigned __float_as_uint(float value) {
    return std::bit_cast<unsigned>(value);
}

inline float __uint_as_float(unsigned bits) {
    return std::bit_cast<float>(bits);
}

inline int __float_as_int(float value) {
    return std::bit_cast<int>(value);
}

inline float __int_as_float(int bits) {
    return std::bit_cast<float>(bits);
}

// Each of the selector's four nibbles picks one of the eight bytes.
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
    unsigned result = 0;
    for (int place = 0; place < 4; ++place)
        result |= (bytes >> (selector >> 4 * place & 7) * 8 & 0xff) << 8 * place;
    return result;
}

inline int __dp4a(int left, int right, int sum) {
    for (int shift = 0; shift < 32; shift += 8)
        sum += static_cast<std::int8_t>(left >> shift) * static_cast<std::int8_t>(right >> shift);
    return sum;
}

inline int __ffs(int value) {
    return __builtin_ffs(value);
}
