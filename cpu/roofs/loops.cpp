#include "cpu/roofs/loops.h"

#include "cpu/host/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/roofs/loops.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rafter::cpu::loops::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Enough independent chains to fill the pipelines: latency times units, with some to spare.
constexpr int chains = HWY_ARCH_X86 ? 12 : 24;

template <typename Real>
double multiplyAdd(std::int64_t rounds) {
    const hn::ScalableTag<Real> tag;
    volatile Real opaque = 0.25;
    const auto factor = hn::Set(tag, Real{opaque});
    hn::Vec<decltype(tag)> sums[chains];
    for (auto& sum : sums)
        sum = hn::Set(tag, Real{opaque});
    for (std::int64_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 24
        for (auto& sum : sums)
            sum = hn::MulAdd(sum, factor, factor);
    }
#pragma GCC unroll 24
    for (const auto& sum : sums)
        opaque = hn::GetLane(hn::SumOfLanes(tag, sum));
    return 2.0 * chains * static_cast<double>(hn::Lanes(tag)) * static_cast<double>(rounds);
}

double multiplyAddFloats(std::int64_t rounds) {
    return multiplyAdd<float>(rounds);
}

double multiplyAddDoubles(std::int64_t rounds) {
#if HWY_HAVE_FLOAT64
    return multiplyAdd<double>(rounds);
#else
    return 0;
#endif
}

using Tag = hn::ScalableTag<std::uint32_t>;
constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(Tag()));
constexpr int unrolled = 8;

// In two streams, which keep more of the memory system busy than one.
void read(const std::uint32_t* data, std::int64_t count) {
    hn::Vec<Tag> seen[unrolled];
#pragma GCC unroll 8
    for (auto& bits : seen)
        bits = hn::Zero(Tag());
    for (const std::uint32_t* at = data; at < data + count / 2; at += unrolled * lanes) {
#pragma GCC unroll 8
        for (int step = 0; step < unrolled; ++step) {
            const auto first = hn::Load(Tag(), at + step * lanes);
            const auto second = hn::Load(Tag(), at + count / 2 + step * lanes);
            seen[step] = hn::Xor(hn::Or(seen[step], first), second);
        }
    }
#pragma GCC unroll 8
    for (int step = 1; step < unrolled; ++step)
        seen[0] = hn::Or(seen[0], seen[step]);
    // Not a sum: GCC adds AVX-512 lanes as signed integers, which would overflow.
    [[maybe_unused]] volatile std::uint32_t kept = hn::GetLane(hn::MaxOfLanes(Tag(), seen[0]));
}

template <int Sources, bool Streaming>
void write(std::uint32_t* data, std::int64_t count) {
    const std::int64_t part = count / (Sources + 1);
    for (std::uint32_t* at = data; at < data + part; at += unrolled * lanes) {
#pragma GCC unroll 8
        for (int step = 0; step < unrolled; ++step) {
            auto bits = hn::Load(Tag(), at + part + step * lanes);
            if (Sources == 2)
                bits = hn::Add(bits, hn::Load(Tag(), at + 2 * part + step * lanes));
            if (Streaming)
                hn::Stream(bits, Tag(), at + step * lanes);
            else
                hn::Store(bits, Tag(), at + step * lanes);
        }
    }
    if (Streaming)
        hwy::FlushStream();
}

void moveBytes(Traffic traffic, std::byte* data, std::int64_t bytes, std::int64_t rounds) {
    auto* words = reinterpret_cast<std::uint32_t*>(data);
    const std::int64_t count = bytes / 4;
    for (std::int64_t round = 0; round < rounds; ++round) {
        switch (traffic) {
        case Traffic::Read:
            read(words, count);
            break;
        case Traffic::Copy:
            write<1, false>(words, count);
            break;
        case Traffic::Triad:
            write<2, false>(words, count);
            break;
        case Traffic::StreamingCopy:
            write<1, true>(words, count);
            break;
        case Traffic::StreamingTriad:
            write<2, true>(words, count);
            break;
        }
        asm volatile("" ::: "memory"); // each round really happens
    }
}

} // namespace rafter::cpu::loops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rafter::cpu::loops {

HWY_EXPORT(multiplyAddFloats);
HWY_EXPORT(multiplyAddDoubles);
HWY_EXPORT(moveBytes);

double multiplyAddFloats(std::int64_t rounds) {
    return HWY_DYNAMIC_DISPATCH(multiplyAddFloats)(rounds);
}

double multiplyAddDoubles(std::int64_t rounds) {
    return HWY_DYNAMIC_DISPATCH(multiplyAddDoubles)(rounds);
}

void moveBytes(Traffic traffic, std::byte* data, std::int64_t bytes, std::int64_t rounds) {
    HWY_DYNAMIC_DISPATCH(moveBytes)(traffic, data, bytes, rounds);
}

} // namespace rafter::cpu::loops
#endif
