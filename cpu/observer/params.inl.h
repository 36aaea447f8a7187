// Part of kernels.cpp: loops over the reference's own arithmetic, which the compiler vectorizes for
// each instruction set. They assign member by member, since it leaves copies of structs scalar.

void trackRanges(ValueRange* HWY_RESTRICT state, ValueRange* HWY_RESTRICT batch, std::int64_t count,
                 float momentum) {
    for (std::int64_t index = 0; index < count; ++index) {
        const ValueRange range = trackedRange(state[index], batch[index], momentum);
        state[index].low = range.low;
        state[index].high = range.high;
        batch[index].low = INFINITY;
        batch[index].high = -INFINITY;
    }
}

void chooseAllParams(const ValueRange* HWY_RESTRICT ranges, QuantParams* HWY_RESTRICT params,
                     std::int64_t count, CodeRange codes) {
    for (std::int64_t index = 0; index < count; ++index) {
        const QuantParams chosen = chooseParams(ranges[index], codes);
        params[index].scale = chosen.scale;
        params[index].zeroPoint = chosen.zeroPoint;
    }
}

// Of at most tileColumns elements.
template <DataType type, typename QuantizerAt>
HWY_INLINE void fakeQuantizeChunk(const Code<type>* input, Code<type>* output, std::int64_t count,
                                  const QuantizerAt& quantizerAt) {
    float widened[tileColumns];
    float results[tileColumns];
    const float* HWY_RESTRICT values = widen<type>(input, count, widened);
    float* HWY_RESTRICT target =
        type == DataType::Fp32 ? reinterpret_cast<float*>(output) : results;
    for (std::int64_t index = 0; index < count; ++index)
        target[index] = quantizerAt(index)(values[index]);
    if constexpr (type != DataType::Fp32)
        narrow<type>(results, count, output);
}

template <DataType type>
void fakeQuantizeRuns(const void* input, void* output, std::int64_t runLength,
                      std::int64_t runCount, const QuantParams* params, CodeRange codes) {
    constexpr std::int64_t chunkLength = 256;
    const auto* source = static_cast<const Code<type>*>(input);
    auto* target = static_cast<Code<type>*>(output);
    for (std::int64_t run = 0; run < runCount; ++run, source += runLength, target += runLength) {
        const FakeQuantizer quantizer = fakeQuantizer(params[run], codes);
        for (std::int64_t done = 0; done < runLength; done += chunkLength)
            fakeQuantizeChunk<type>(source + done, target + done,
                                    std::min(chunkLength, runLength - done),
                                    [quantizer](std::int64_t) { return quantizer; });
    }
}

template <DataType type>
void fakeQuantizeColumns(const void* input, void* output, const Tile& tile,
                         const QuantParams* params, CodeRange codes) {
    float scales[tileColumns];
    float inverses[tileColumns];
    float lowest[tileColumns];
    float highest[tileColumns];
    const std::int64_t width = tile.width;
    for (std::int64_t column = 0; column < width; ++column) {
        const FakeQuantizer quantizer = fakeQuantizer(params[column], codes);
        scales[column] = quantizer.scale;
        inverses[column] = quantizer.inverseScale;
        lowest[column] = quantizer.lowest;
        highest[column] = quantizer.highest;
    }
    const auto quantizerAt = [&](std::int64_t column) {
        return FakeQuantizer{scales[column], inverses[column], lowest[column], highest[column]};
    };
    for (std::int64_t row = 0; row < tile.rows; ++row)
        fakeQuantizeChunk<type>(static_cast<const Code<type>*>(input) + row * tile.stride,
                                static_cast<Code<type>*>(output) + row * tile.stride, width,
                                quantizerAt);
}
