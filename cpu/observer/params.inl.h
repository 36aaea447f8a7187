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

// Calls transform(values, results) on at most tileColumns elements as floats.
template <DataType type, typename Transform>
HWY_INLINE void transformChunk(const void* input, void* output, std::int64_t offset,
                               std::int64_t count, const Transform& transform) {
    float widened[tileColumns];
    float results[tileColumns];
    const float* values =
        widen<type>(static_cast<const Code<type>*>(input) + offset, count, widened);
    if constexpr (type == DataType::Fp32) {
        transform(values, static_cast<float*>(output) + offset);
    } else {
        transform(values, results);
        narrow<type>(results, count, static_cast<Code<type>*>(output) + offset);
    }
}

template <DataType type>
void fakeQuantizeRuns(const void* input, void* output, std::int64_t runLength,
                      std::int64_t runCount, const QuantParams* params, CodeRange codes) {
    constexpr std::int64_t chunkLength = 512;
    std::int64_t leftInRun = 0;
    FakeQuantizer current;
    for (std::int64_t done = 0; done < runLength * runCount; done += chunkLength) {
        const std::int64_t count = std::min(chunkLength, runLength * runCount - done);
        const auto quantize = [&](const float* HWY_RESTRICT values,
                                  float* HWY_RESTRICT results) HWY_ATTR {
            for (std::int64_t first = 0, end = 0; first < count; first = end) {
                if (leftInRun == 0) {
                    current = fakeQuantizer(*params++, codes);
                    leftInRun = runLength;
                }
                end = std::min(count, first + leftInRun);
                leftInRun -= end - first;
                const FakeQuantizer quantizer = current;
                for (std::int64_t index = first; index < end; ++index)
                    results[index] = quantizer(values[index]);
            }
        };
        transformChunk<type>(input, output, done, count, quantize);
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
    const auto quantize = [&](const float* HWY_RESTRICT values,
                              float* HWY_RESTRICT results) HWY_ATTR {
        for (std::int64_t column = 0; column < width; ++column) {
            const FakeQuantizer quantizer{scales[column], inverses[column], lowest[column],
                                          highest[column]};
            results[column] = quantizer(values[column]);
        }
    };
    for (std::int64_t row = 0; row < tile.rows; ++row)
        transformChunk<type>(input, output, row * tile.stride, width, quantize);
}
