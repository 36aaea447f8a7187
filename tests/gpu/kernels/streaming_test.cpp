#include "tests/gpu/shim/shim.h"

#include "gpu/kernels/epilogue.cu"
#include "gpu/kernels/roofs.cu"
#include "gpu/kernels/transpose.cu"

#include "core/quant/buffers.h"
#include "tests/support/support.h"

#include <numeric>

namespace rafter::gpu {
namespace {

TEST(EpilogueKernel, ScalesBiasesRectifiesAndConverts) {
    constexpr std::int64_t rows = 5;
    for (const std::int64_t columns : {19, 48}) {
        std::vector<std::int32_t> sums(rows * columns);
        std::iota(sums.begin(), sums.end(), -30);
        std::vector<float> factors(columns); // for rows, columns and the bias alike
        std::iota(factors.begin(), factors.end(), 0.25F);
        std::vector<float> expected(sums.size());
        for (std::int64_t index = 0; index < std::ssize(sums); ++index) {
            const float column = factors[index % columns];
            expected[index] =
                std::max(sums[index] * (factors[index / columns] * column) + column, 0.0F) / 16;
        }
        for (const DataType to : {DataType::Fp32, DataType::Bf16, DataType::Fp16, DataType::Int8,
                                  DataType::E4m3, DataType::E5m2}) {
            std::vector<std::byte> found(rowBytes(to, rows * columns));
            launchEpilogue({}, {.to = to,
                                .rows = rows,
                                .columns = columns,
                                .source = sums.data(),
                                .target = found.data(),
                                .leftScales = factors.data(),
                                .rightScales = factors.data(),
                                .leftPerRow = true,
                                .rightPerColumn = true,
                                .bias = factors.data(),
                                .relu = true,
                                .outputMultiplier = 1.0F / 16});
            EXPECT_EQ(found, encodeValues(to, expected)) << nameOf(to);
        }
    }
}

TEST(TransposeKernel, MovesChannelsAndDropsTheirPadding) {
    constexpr std::int64_t rows = 67;
    constexpr std::int64_t columns = 65;
    constexpr std::int64_t stride = 80;
    std::vector<std::uint16_t> source(2 * rows * stride);
    std::iota(source.begin(), source.end(), 0);
    std::vector<std::uint16_t> target(2 * rows * columns);
    launchTranspose({}, {2, 2, rows, columns, stride, source.data(), target.data()});
    for (std::int64_t index = 0; index < std::ssize(target); ++index) {
        const std::int64_t plane = index / rows;
        ASSERT_EQ(target[index],
                  (plane / columns * rows + index % rows) * stride + plane % columns);
    }
}

// A roof is too high by whatever its kernel skips.
TEST(RoofKernels, TouchEveryByte) {
    constexpr std::int64_t pieces = 5000;
    constexpr std::int64_t bytes = 16 * pieces;
    std::vector<uint4> source(pieces);
    std::vector<uint4> target(pieces);
    launchFillRandom({}, source.data(), bytes);
    launchCopy({}, target.data(), source.data(), bytes);
    EXPECT_NE(source.back().w, 0);
    EXPECT_EQ(std::memcmp(source.data(), target.data(), bytes), 0);

    // The read reports one pattern, by writing it over the first piece of the thread that saw it.
    for (const std::int64_t place : {1023, 4095, 4999}) {
        std::vector<uint4> memory(pieces);
        memory[place] = {0x2545f491U, 0, 0x4f6cdd1dU, 0};
        launchRead({}, memory.data(), bytes, 1);
        EXPECT_EQ(memory[place / 4096 * 4096 + place % 256].x, 0x2545f491U) << place;
    }
}

} // namespace
} // namespace rafter::gpu
