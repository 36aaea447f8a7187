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
using StretchValues = Floats[stretch / lanes];

constexpr std::int64_t bytesOf(DataType wide) {
    return wide == DataType::Bf16 || wide == DataType::Fp16 ? 2 : 4;
}

HWY_INLINE void prefetchAhead(DataType type, const std::byte* data, std::int64_t index) {
    constexpr std::int64_t distanceBytes = 1536;
    for (std::int64_t line = 0; line < stretch * bytesOf(type); line += 64)
        __builtin_prefetch(data + index * bytesOf(type) + distanceBytes + line);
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

#if HWY_TARGET == HWY_AVX2
using StretchTag = hn::Full256<std::uint8_t>;

// Highway 1.0 narrows one vector at a time, in three times the shuffles. This leaves the bytes out
// of order, until inOrder().
HWY_INLINE hn::Vec<StretchTag> narrowed(const StretchCodes& codes) {
    return {_mm256_packus_epi16(_mm256_packs_epi32(codes[0].raw, codes[1].raw),
                                _mm256_packs_epi32(codes[2].raw, codes[3].raw))};
}

HWY_INLINE hn::Vec<StretchTag> inOrder(hn::Vec<StretchTag> mixed) {
    return {_mm256_permutevar8x32_epi32(mixed.raw, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))};
}
#endif

// Writes each code exclusive-or `flip`.
HWY_INLINE void storeStretch(const StretchCodes& codes, std::uint8_t flip, std::byte* out,
                             bool streaming) {
#if HWY_TARGET == HWY_AVX2
    const StretchTag tag;
    storeOrStream(tag, hn::Xor(inOrder(narrowed(codes)), hn::Set(tag, flip)), out, streaming);
#else
    for (std::int64_t part = 0; part < stretch / lanes; ++part) {
        storeOrStream(ByteTag(),
                      hn::Xor(hn::DemoteTo(ByteTag(), codes[part]), hn::Set(ByteTag(), flip)),
                      out + part * lanes, streaming);
    }
#endif
}

// Writes e4m3 codes a byte each, or e2m1 codes two to a byte.
template <DataType Element>
HWY_INLINE void storeCodes(const StretchCodes& codes, std::byte* out, bool streaming) {
    if constexpr (Element == DataType::E4m3)
        return storeStretch(codes, 0, out, streaming);
    std::array<std::uint64_t, stretch / 8> words{};
    storeStretch(codes, 0, reinterpret_cast<std::byte*>(words.data()), false);
    for (std::uint64_t word : words) {
        word = (word | word >> 4) & 0x00ff00ff00ff00ff;
        word = (word | word >> 8) & 0x0000ffff0000ffff;
        word |= word >> 16;
        std::memcpy(out, &word, 4);
        out += 4;
    }
}

// Encodes and writes values, none of which may be NaN. Without Saturates, they must be within the
// element type's range.
template <DataType Element, bool Saturates>
HWY_INLINE void storeNumbers(const StretchValues& values, std::byte* out, bool streaming) {
    StretchCodes codes;
    HWY_UNROLL(4)
    for (std::int64_t part = 0; part < stretch / lanes; ++part) {
        const Floats magnitude = asFloats(magnitudeBits(values[part]));
        codes[part] = encodeMagnitude<Element>(
            Saturates ? hn::Min(magnitude, floats(largestValue(Element))) : magnitude);
    }
#if HWY_TARGET == HWY_AVX2
    // Narrowing with saturation keeps the signs, so they are added to all 32 codes at once.
    const StretchTag tag;
    const __m256i low = _mm256_packs_epi32(asInts(values[0]).raw, asInts(values[1]).raw);
    const __m256i high = _mm256_packs_epi32(asInts(values[2]).raw, asInts(values[3]).raw);
    const hn::Vec<StretchTag> signs =
        hn::And(hn::Vec<StretchTag>{_mm256_packs_epi16(low, high)}, hn::Set(tag, 0x80));
    if constexpr (Element == DataType::E4m3) {
        storeOrStream(tag, inOrder(hn::Or(narrowed(codes), signs)), out, streaming);
    } else {
        const auto bytes =
            inOrder(hn::Or(narrowed(codes), hn::Vec<StretchTag>{_mm256_srli_epi16(signs.raw, 4)}));
        const __m256i pairs = _mm256_maddubs_epi16(bytes.raw, _mm256_set1_epi16(0x1001));
        storeOrStream(
            hn::Half<StretchTag>(),
            {_mm_packus_epi16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1))},
            out, streaming);
    }
#else
    for (std::int64_t part = 0; part < stretch / lanes; ++part)
        codes[part] = withSign < Element == DataType::E4m3 ? 7 : 3 > (codes[part], values[part]);
    storeCodes<Element>(codes, out, streaming);
#endif
}

// The end of a run, padded with zeros to `Size` values.
template <std::int64_t Size = stretch>
struct Tail {
    Tail(DataType type, const std::byte* data, std::int64_t first, std::int64_t end) {
        std::copy_n(data + first * bytesOf(type), (end - first) * bytesOf(type), values.data());
    }

    alignas(float) std::array<std::byte, 4 * Size> values{};
    std::array<std::byte, Size> codes{};
};

// Counts NaN and infinities too, which takes half the instructions of leaving them out.
HWY_INLINE Ints largestBitsIn(DataType type, const std::byte* data, std::int64_t first,
                              std::int64_t count) {
    Ints amax = magnitudeBits(loadAs(type, data, first));
    HWY_UNROLL(4)
    for (std::int64_t lane = lanes; lane < count; lane += lanes)
        amax = hn::Max(amax, magnitudeBits(loadAs(type, data, first + lane)));
    return amax;
}

HWY_INLINE bool areFinite(Ints magnitudes) {
    return hn::AllTrue(IntTag(), hn::Lt(magnitudes, ints(minifloat::infinityBits)));
}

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
