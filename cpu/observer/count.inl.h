// Part of kernels.cpp: the histogram's second pass.

// Binning::binOf() on vectors, for as many values as fill them. Returns how many that was.
HWY_INLINE std::int64_t findSlots(const float* values, std::int64_t count, const Binning& binning,
                                  std::int32_t* HWY_RESTRICT slots) {
    const hn::ScalableTag<float> floats;
    const hn::RebindToSigned<decltype(floats)> integers;
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(floats));
    const auto shrink = hn::Set(floats, binning.shrink);
    const auto low = hn::Set(floats, binning.low);
    const auto width = hn::Set(floats, binning.width);
    const auto bins = hn::Set(floats, binning.bins);
    const auto lastBin = hn::Set(floats, binning.bins - 1);
    const auto largest = hn::Set(floats, largestFloat);
    const auto copies = hn::And(hn::Iota(integers, 0), hn::Set(integers, binCopies - 1));
    std::int64_t index = 0;
    for (; index + lanes <= count; index += lanes) {
        const auto value = hn::LoadU(floats, values + index);
        const auto position = hn::Div(hn::Mul(hn::Sub(hn::Mul(value, shrink), low), bins), width);
        const auto bin =
            hn::IfThenElse(hn::Le(hn::Abs(value), largest), hn::Min(position, lastBin), bins);
        const auto slot =
            hn::ShiftLeft<std::countr_zero(unsigned{binCopies})>(hn::ConvertTo(integers, bin));
        hn::Store(hn::Or(slot, copies), integers, slots + index);
    }
    return index;
}

template <DataType type>
void countBins(const void* data, std::int64_t count, const Binning& binning,
               std::uint32_t* counts) {
    constexpr std::int64_t chunkLength = 256;
    const auto* codes = static_cast<const Code<type>*>(data);
    HWY_ALIGN float buffer[chunkLength];
    HWY_ALIGN std::int32_t slots[chunkLength];
    for (std::int64_t done = 0; done < count; done += chunkLength) {
        const std::int64_t length = std::min(chunkLength, count - done);
        const float* values = widen<type>(codes + done, length, buffer);
        for (std::int64_t index = findSlots(values, length, binning, slots); index < length;
             ++index) {
            const float value = values[index];
            slots[index] = binCopies * (isFinite(value) ? binning.binOf(value)
                                                        : static_cast<int>(binning.bins));
        }
#pragma GCC unroll 8
        for (std::int64_t index = 0; index < length; ++index)
            ++counts[slots[index]];
    }
}
