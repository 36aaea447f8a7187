// Part of kernels.cpp: minima and maxima.
//
// The fast loops compare raw bits as integers, so 16-bit types need no conversion. The signed
// maximum is the most positive value, the unsigned maximum the most negative, and the unsigned
// minimum the one nearest zero when all have one sign. NaN and infinities land at the extremes,
// which sends the few chunks that hold any through the careful loop. Taking a value twice changes
// nothing, so the last vector of a row overlaps the one before.

// One core draws a third more from memory when it reads in four distant places at once.
constexpr int streamCount = 4;

template <DataType type>
HWY_INLINE ValueRange rangeOfExtremes(Code<type> signedMax, Code<type> unsignedMax,
                                      Code<type> unsignedMin) {
    constexpr Code<type> signBit = Code<type>{1} << (8 * sizeof(Code<type>) - 1);
    const Code<type> low = unsignedMax >= signBit ? unsignedMax : unsignedMin;
    const Code<type> high = signedMax < signBit ? signedMax : unsignedMin;
    return {valueAt<type>(&low, 0), valueAt<type>(&high, 0)};
}

HWY_INLINE bool hasFiniteEnds(ValueRange range) {
    return isFinite(range.low) && isFinite(range.high);
}

template <DataType type>
HWY_NOINLINE ValueRange scanCarefully(const Code<type>* codes, std::int64_t count,
                                      std::int64_t stride, NonFiniteCounts& nonFinite) {
    ValueRange range;
    for (std::int64_t index = 0; index < count; ++index)
        takeValue(valueAt<type>(codes, index * stride), range, nonFinite);
    return range;
}

template <typename Tag, typename Vector>
HWY_INLINE void takeBits(Tag tag, Vector bits, Vector& signedMax, Vector& unsignedMax,
                         Vector& unsignedMin) {
    const hn::RebindToSigned<Tag> signedTag;
    signedMax =
        hn::BitCast(tag, hn::Max(hn::BitCast(signedTag, signedMax), hn::BitCast(signedTag, bits)));
    unsignedMax = hn::Max(unsignedMax, bits);
    unsignedMin = hn::Min(unsignedMin, bits);
}

// `count` must be at least one vector.
template <DataType type, typename Tag>
HWY_INLINE ValueRange scanVectors(Tag tag, const Code<type>* codes, std::int64_t count) {
    const hn::RebindToSigned<Tag> signedTag;
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
    auto signedMax = hn::LoadU(tag, codes + count - lanes);
    auto unsignedMax = signedMax;
    auto unsignedMin = signedMax;
    const std::int64_t rounds = count / (streamCount * lanes);
    const bool distant = count * sizeof(Code<type>) >= streamCount * 4096;
    const std::int64_t gap = distant ? rounds * lanes : lanes;
    const std::int64_t step = distant ? lanes : streamCount * lanes;
    for (std::int64_t round = 0; round < rounds; ++round) {
        for (int stream = 0; stream < streamCount; ++stream)
            takeBits(tag, hn::LoadU(tag, codes + round * step + stream * gap), signedMax,
                     unsignedMax, unsignedMin);
    }
    for (std::int64_t index = rounds * streamCount * lanes; index + lanes < count; index += lanes)
        takeBits(tag, hn::LoadU(tag, codes + index), signedMax, unsignedMax, unsignedMin);
    return rangeOfExtremes<type>(
        hn::GetLane(hn::MaxOfLanes(signedTag, hn::BitCast(signedTag, signedMax))),
        hn::GetLane(hn::MaxOfLanes(tag, unsignedMax)),
        hn::GetLane(hn::MinOfLanes(tag, unsignedMin)));
}

// Rescans a chunk that holds NaN or an infinity in parts, most of which can usually take the fast
// loop.
template <DataType type>
HWY_NOINLINE ValueRange rescanInParts(const Code<type>* codes, std::int64_t count,
                                      NonFiniteCounts& nonFinite) {
    constexpr std::int64_t partLength = 512;
    ValueRange range;
    for (std::int64_t done = 0; done < count; done += partLength) {
        const std::int64_t length = std::min(partLength, count - done);
        ValueRange part;
        if (length == partLength)
            part = scanVectors<type>(hn::ScalableTag<Code<type>>(), codes + done, length);
        if (!hasFiniteEnds(part))
            part = scanCarefully<type>(codes + done, length, 1, nonFinite);
        range = joined(range, part);
    }
    return range;
}

template <DataType type>
HWY_INLINE ValueRange scanChunk(const Code<type>* codes, std::int64_t count,
                                NonFiniteCounts& nonFinite) {
    const hn::ScalableTag<Code<type>> wide;
    const hn::CappedTag<Code<type>, 16 / sizeof(Code<type>)> slim;
    if (count < static_cast<std::int64_t>(hn::Lanes(slim)))
        return scanCarefully<type>(codes, count, 1, nonFinite);
    const ValueRange range = count >= streamCount * static_cast<std::int64_t>(hn::Lanes(wide))
                                 ? scanVectors<type>(wide, codes, count)
                                 : scanVectors<type>(slim, codes, count);
    return hasFiniteEnds(range) ? range : rescanInParts<type>(codes, count, nonFinite);
}

template <DataType type>
void scanRuns(const void* data, std::int64_t runLength, std::int64_t runCount, ValueRange* ranges,
              NonFiniteCounts& nonFinite) {
    constexpr std::int64_t chunkLength = (256 << 10) / sizeof(Code<type>);
    const auto* codes = static_cast<const Code<type>*>(data);
    for (std::int64_t run = 0; run < runCount; ++run, codes += runLength) {
        ValueRange range = ranges[run];
        for (std::int64_t done = 0; done < runLength; done += chunkLength) {
            const std::int64_t count = std::min(chunkLength, runLength - done);
            range = joined(range, scanChunk<type>(codes + done, count, nonFinite));
        }
        ranges[run] = range;
    }
}

template <DataType type>
struct ColumnExtremes {
    HWY_ALIGN Code<type> signedMax[tileColumns];
    HWY_ALIGN Code<type> unsignedMax[tileColumns];
    HWY_ALIGN Code<type> unsignedMin[tileColumns];
};

// The tile must be at least one vector wide. Taking several rows at once also saves stores.
template <DataType type>
HWY_INLINE void findColumnExtremes(const Code<type>* codes, const Tile& tile,
                                   ColumnExtremes<type>& extremes) {
    const hn::ScalableTag<Code<type>> tag;
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
    const std::int64_t width = tile.width;
    const std::int64_t rounds = (tile.rows + streamCount - 1) / streamCount;
    for (std::int64_t row = 0; row < rounds; ++row) {
        const Code<type>* rows[streamCount];
        for (int stream = 0; stream < streamCount; ++stream)
            rows[stream] = codes + std::min(row + stream * rounds, tile.rows - 1) * tile.stride;
        const Code<type>* signedSource = row == 0 ? codes : extremes.signedMax;
        const Code<type>* maxSource = row == 0 ? codes : extremes.unsignedMax;
        const Code<type>* minSource = row == 0 ? codes : extremes.unsignedMin;
        for (std::int64_t next = 0; next < width; next += lanes) {
            const std::int64_t column = std::min(next, width - lanes);
            auto signedMax = hn::LoadU(tag, signedSource + column);
            auto unsignedMax = hn::LoadU(tag, maxSource + column);
            auto unsignedMin = hn::LoadU(tag, minSource + column);
            for (const Code<type>* source : rows)
                takeBits(tag, hn::LoadU(tag, source + column), signedMax, unsignedMax, unsignedMin);
            hn::StoreU(signedMax, tag, extremes.signedMax + column);
            hn::StoreU(unsignedMax, tag, extremes.unsignedMax + column);
            hn::StoreU(unsignedMin, tag, extremes.unsignedMin + column);
        }
    }
}

template <DataType type>
HWY_INLINE void scanColumnBlock(const Code<type>* codes, const Tile& tile,
                                ValueRange* HWY_RESTRICT ranges, NonFiniteCounts& nonFinite) {
    const std::int64_t width = tile.width;
    float lows[tileColumns];
    float highs[tileColumns];
    int suspects = 0;
    if (width >= static_cast<std::int64_t>(hn::Lanes(hn::ScalableTag<Code<type>>()))) {
        ColumnExtremes<type> extremes;
        findColumnExtremes<type>(codes, tile, extremes);
        for (std::int64_t column = 0; column < width; ++column) {
            const ValueRange range =
                rangeOfExtremes<type>(extremes.signedMax[column], extremes.unsignedMax[column],
                                      extremes.unsignedMin[column]);
            lows[column] = range.low;
            highs[column] = range.high;
            suspects += static_cast<int>(!isFinite(range.low)) + !isFinite(range.high);
        }
    } else {
        std::fill_n(lows, width, INFINITY);
        std::fill_n(highs, width, -INFINITY);
        suspects = 1;
    }
    for (std::int64_t column = 0; suspects > 0 && column < width; ++column) {
        if (hasFiniteEnds({lows[column], highs[column]}))
            continue;
        const ValueRange range =
            scanCarefully<type>(codes + column, tile.rows, tile.stride, nonFinite);
        lows[column] = range.low;
        highs[column] = range.high;
    }
    for (std::int64_t column = 0; column < width; ++column) {
        const ValueRange range = joined(ranges[column], {lows[column], highs[column]});
        ranges[column].low = range.low;
        ranges[column].high = range.high;
    }
}

template <DataType type>
void scanColumns(const void* data, const Tile& tile, ValueRange* ranges,
                 NonFiniteCounts& nonFinite) {
    constexpr std::int64_t blockRows = 128; // a careful scan then finds its column in the cache
    const auto* codes = static_cast<const Code<type>*>(data);
    for (std::int64_t row = 0; row < tile.rows; row += blockRows) {
        const Tile block{std::min(blockRows, tile.rows - row), tile.stride, tile.width};
        scanColumnBlock<type>(codes + row * tile.stride, block, ranges, nonFinite);
    }
}
