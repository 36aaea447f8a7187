// Part of kernels.cpp: elements to and from float, a cache-sized chunk at a time.

template <DataType type>
using Code = std::conditional_t<type == DataType::Fp32, std::uint32_t, std::uint16_t>;

template <DataType type>
HWY_INLINE float valueAt(const Code<type>* codes, std::int64_t index) {
    Code<type> code = 0;
    std::memcpy(&code, codes + index, sizeof code);
    if constexpr (type == DataType::Fp16)
        return decodeFp16(code);
    else
        return floatFromBits(type == DataType::Bf16 ? static_cast<std::uint32_t>(code) << 16
                                                    : code);
}

// On other targets Highway emulates fp16, without infinities or rounding to nearest.
constexpr bool convertsFp16 = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

// Returns the values as floats: the input itself if it is fp32, and otherwise `buffer`, filled.
template <DataType type>
HWY_INLINE const float* widen(const Code<type>* HWY_RESTRICT codes, std::int64_t count,
                              float* HWY_RESTRICT buffer) {
    if constexpr (type == DataType::Fp32)
        return reinterpret_cast<const float*>(codes);
    std::int64_t index = 0;
    if constexpr (type == DataType::Fp16 && convertsFp16) {
        const hn::ScalableTag<float> floats;
        const hn::Rebind<hwy::float16_t, decltype(floats)> halves;
        const auto* source = reinterpret_cast<const hwy::float16_t*>(codes);
        const auto lanes = static_cast<std::int64_t>(hn::Lanes(floats));
        for (; index + lanes <= count; index += lanes)
            hn::StoreU(hn::PromoteTo(floats, hn::LoadU(halves, source + index)), floats,
                       buffer + index);
    }
    for (; index < count; ++index)
        buffer[index] = valueAt<type>(codes, index);
    return buffer;
}

// Converts floats to one of the 16-bit types.
template <DataType type>
HWY_INLINE void narrow(const float* HWY_RESTRICT values, std::int64_t count,
                       Code<type>* HWY_RESTRICT codes) {
    std::int64_t index = 0;
    if constexpr (type == DataType::Fp16 && convertsFp16) {
        const hn::ScalableTag<float> floats;
        const hn::Rebind<hwy::float16_t, decltype(floats)> halves;
        auto* target = reinterpret_cast<hwy::float16_t*>(codes);
        const auto lanes = static_cast<std::int64_t>(hn::Lanes(floats));
        for (; index + lanes <= count; index += lanes)
            hn::StoreU(hn::DemoteTo(halves, hn::LoadU(floats, values + index)), halves,
                       target + index);
    }
    for (; index < count; ++index)
        codes[index] =
            type == DataType::Fp16 ? encodeFp16(values[index]) : encodeBf16(values[index]);
}
