// The unit in which the quantizers read and write.
#if defined(RAFTER_CPU_STRETCH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RAFTER_CPU_STRETCH_INL_H
#undef RAFTER_CPU_STRETCH_INL_H
#else
#define RAFTER_CPU_STRETCH_INL_H
#endif

#include "cpu/cast/codec-inl.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>

HWY_BEFORE_NAMESPACE();
namespace rafter::cpu::simd::HWY_NAMESPACE {

// The values that loops take at a time: whole cache lines of any input.
constexpr std::int64_t stretch = 32;
using StretchCodes = Ints[stretch / lanes];

constexpr std::int64_t bytesOf(DataType wide) {
    return wide == DataType::Bf16 || wide == DataType::Fp16 ? 2 : 4;
}

HWY_INLINE void prefetchAhead(DataType type, const std::byte* data, std::int64_t index) {
    constexpr std::int64_t distanceBytes = 512;
    for (std::int64_t line = 0; line < stretch * bytesOf(type); line += 64)
        __builtin_prefetch(data + index * bytesOf(type) + distanceBytes + line);
}

// Where the stretch starts that comes after `done` values of a run. The run's quarters take turns,
// a cache line of codes each, since memory serves four streams faster than one.
HWY_INLINE std::int64_t interleaved(std::int64_t done, std::int64_t count) {
    const std::int64_t quarter = count >> 8 << 6;
    return done < 4 * quarter ? (done >> 6 & 3) * quarter + (done >> 8 << 6) + (done & 63) : done;
}

template <typename Tag>
HWY_INLINE void storeOrStream(Tag tag, hn::Vec<Tag> bytes, std::byte* out, bool streaming) {
    auto* target = reinterpret_cast<std::uint8_t*>(out);
    if constexpr (hn::MaxLanes(Tag()) >= HWY_STREAM_MULTIPLE) {
        if (streaming && reinterpret_cast<std::uintptr_t>(out) % hn::MaxLanes(tag) == 0)
            return hn::Stream(bytes, tag, target);
    }
    hn::StoreU(bytes, tag, target);
}

// Writes each code exclusive-or `flip`.
HWY_INLINE void storeStretch(const StretchCodes& codes, std::uint8_t flip, std::byte* out,
                             bool streaming) {
#if HWY_TARGET == HWY_AVX2
    // Highway 1.0 narrows one vector at a time, in three times the shuffles.
    const __m256i mixed = _mm256_packus_epi16(_mm256_packs_epi32(codes[0].raw, codes[1].raw),
                                              _mm256_packs_epi32(codes[2].raw, codes[3].raw));
    const hn::Full256<std::uint8_t> tag;
    const hn::Vec<decltype(tag)> bytes{
        _mm256_permutevar8x32_epi32(mixed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))};
    storeOrStream(tag, hn::Xor(bytes, hn::Set(tag, flip)), out, streaming);
#else
    for (std::int64_t part = 0; part < stretch / lanes; ++part) {
        storeOrStream(ByteTag(),
                      hn::Xor(hn::DemoteTo(ByteTag(), codes[part]), hn::Set(ByteTag(), flip)),
                      out + part * lanes, streaming);
    }
#endif
}

// The end of a run, padded with zeros to a whole stretch.
struct Tail {
    Tail(DataType type, const std::byte* data, std::int64_t first, std::int64_t end) {
        std::copy_n(data + first * bytesOf(type), (end - first) * bytesOf(type), values.data());
    }

    alignas(float) std::array<std::byte, 4 * stretch> values{};
    std::array<std::byte, stretch> codes{};
};

HWY_INLINE Ints largestIn(DataType type, const std::byte* data, std::int64_t first,
                          std::int64_t count) {
    Ints amax = finiteMagnitudeBits(loadAs(type, data, first));
    HWY_UNROLL(4)
    for (std::int64_t lane = lanes; lane < count; lane += lanes)
        amax = hn::Max(amax, finiteMagnitudeBits(loadAs(type, data, first + lane)));
    return amax;
}

} // namespace rafter::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
