#include "cpu/cast/quantizer.h"

#include "core/base/units.h"
#include "core/quant/scales.h"
#include "cpu/cast/kernels.h"
#include "cpu/host/machine.h"
#include "cpu/host/parallel.h"

namespace rafter::cpu {
namespace {

constexpr std::int64_t lineElements = 64; // so that no two threads write to one cache line

class Quantizer {
public:
    Quantizer(const Cast& cast, const CastBuffers& buffers)
        : m_cast(cast), m_buffers(buffers), m_rows(cast.shape.rows), m_columns(cast.shape.columns),
          m_elementBytes(bitsOf(cast.input) / 8), m_bytes(cast.shape.elements() * m_elementBytes),
          m_streaming(static_cast<double>(m_bytes) > hostMachine().lastLevelCacheBytes()) {}

    void withOneScale(std::int64_t copies) const {
        const float scale = scaleOf(tensorAmax());
        std::fill_n(scales(), copies, scale);
        share(m_rows * m_columns, lineElements, [&](auto first, auto end) {
            simd::encodeDivided(input(first, end - first), scale, codes(first));
        });
    }

    // Whole rows, or blocks of them, with fp32 scales.
    void byRuns(std::int64_t length) const {
        share(m_rows, 1, [&](std::int64_t firstRow, std::int64_t endRow) {
            const auto runAt = [&](std::int64_t index) {
                return input(index, std::min(length, m_columns - index % m_columns));
            };
            const std::int64_t end = endRow * m_columns;
            float* scale = scales() + firstRow * ceilDiv(m_columns, length);
            simd::Run run = runAt(firstRow * m_columns);
            float amax = simd::largestMagnitude(run);
            for (std::int64_t index = firstRow * m_columns; index < end; ++scale) {
                const std::int64_t nextIndex = index + run.count;
                const simd::Run next = nextIndex < end ? runAt(nextIndex) : simd::Run{};
                const bool alike = next.count == run.count;
                *scale = scaleOf(amax);
                amax = simd::encodeDivided(run, *scale, codes(index), alike ? next.data : nullptr);
                if (!alike)
                    amax = simd::largestMagnitude(next);
                run = next;
                index = nextIndex;
            }
        });
    }

    // What are rows to the scales are columns in memory, so each thread takes a strip of them.
    void byStoredColumns() const {
        const std::int64_t width = m_rows / m_cast.transposedItems;
        share(width, lineElements, [&](std::int64_t first, std::int64_t end) {
            for (std::int64_t item = 0; item < m_cast.transposedItems; ++item) {
                const std::int64_t count = end - first;
                const std::int64_t corner = item * m_columns * width + first;
                float* strip = scales() + item * width + first;
                std::fill_n(strip, count, 0.0F);
                for (std::int64_t line = 0; line < m_columns; ++line)
                    simd::raiseToMagnitudes(input(corner + line * width, count), strip);
                std::transform(strip, strip + count, strip, [&](float a) { return scaleOf(a); });
                for (std::int64_t line = 0; line < m_columns; ++line) {
                    const std::int64_t index = corner + line * width;
                    simd::encodeDividedEach(input(index, count), strip, codes(index));
                }
            }
        });
    }

    void byTiledBlocks() const {
        const Scaling& scaling = m_cast.format.scaling;
        float tensorScale = 0;
        if (scaling.withTensorScale)
            *m_buffers.tensorScale = tensorScale = nvfp4TensorScale(tensorAmax());
        const std::int64_t perRow = ceilDiv(m_columns, scaling.blockColumns);
        // Tiles are padded with zeros: the whole last band of them here, each row's end below.
        std::fill(m_buffers.scales + tiledScaleBytes(m_rows / 128 * 128, perRow),
                  m_buffers.scales + m_cast.scaleBytes(), std::byte{0});
        const std::int64_t stride = rowBytes(m_cast.format.element, m_columns);
        share(m_rows, 1, [&](std::int64_t first, std::int64_t end) {
            for (std::int64_t row = first; row < end; ++row) {
                simd::encodeBlocks(input(row * m_columns, m_columns), tensorScale,
                                   codes(row * stride),
                                   m_buffers.scales + tiledScaleOffset(row, 0, perRow));
                for (std::int64_t column = perRow; column % 4 != 0; ++column)
                    m_buffers.scales[tiledScaleOffset(row, column, perRow)] = std::byte{0};
            }
        });
    }

private:
    template <typename Body>
    void share(std::int64_t count, std::int64_t grain, const Body& body) const {
        forEachShare(count, m_bytes, grain, [&](std::int64_t first, std::int64_t end) {
            body(first, end);
            if (m_streaming)
                simd::finishStreaming();
        });
    }

    simd::Run input(std::int64_t first, std::int64_t count) const {
        return {m_buffers.input + first * m_elementBytes, m_cast.input, count};
    }
    simd::Codes codes(std::int64_t offset) const {
        return {m_buffers.codes + offset, m_cast.format.element, m_cast.unsignedCodes, m_streaming};
    }
    float* scales() const { return reinterpret_cast<float*>(m_buffers.scales); }
    float tensorAmax() const { return m_cast.staticAmax ? *m_cast.staticAmax : *m_buffers.amax; }
    float scaleOf(float amax) const {
        return floatScale(amax * m_cast.headroom, m_cast.format.element);
    }

    const Cast& m_cast;
    const CastBuffers& m_buffers;
    std::int64_t m_rows;
    std::int64_t m_columns;
    std::int64_t m_elementBytes;
    std::int64_t m_bytes;
    bool m_streaming; // the codes would not stay in the cache for their reader anyway
};

} // namespace

std::int64_t Cast::codeBytes() const {
    return shape.rows * rowBytes(format.element, shape.columns);
}

std::int64_t Cast::scaleBytes() const {
    const ScaleGrid grid = scaleGrid(format.scaling, shape.rows, shape.columns);
    return hasTiledScales() ? tiledScaleBytes(grid.rows, grid.columns)
                            : rowBytes(DataType::Fp32, grid.rows * grid.columns);
}

float findAmax(const std::byte* input, DataType type, std::int64_t count) {
    float amax = 0;
    forEachShare(count, rowBytes(type, count), lineElements, [&](auto first, auto end) {
        const float share =
            simd::largestMagnitude({input + rowBytes(type, first), type, end - first});
#pragma omp critical
        amax = std::max(amax, share);
    });
    return amax;
}

void quantize(const Cast& cast, const CastBuffers& buffers) {
    const Quantizer quantizer(cast, buffers);
    const Scaling& scaling = cast.format.scaling;
    if (cast.hasTiledScales())
        quantizer.byTiledBlocks();
    else if (scaling.granularity == Granularity::Block)
        quantizer.byRuns(scaling.blockColumns);
    else if (scaling.granularity == Granularity::Tensor)
        quantizer.withOneScale(1);
    else if (cast.staticAmax)
        quantizer.withOneScale(cast.shape.rows);
    else if (cast.transposedItems > 0)
        quantizer.byStoredColumns();
    else
        quantizer.byRuns(cast.shape.columns);
}

} // namespace rafter::cpu
