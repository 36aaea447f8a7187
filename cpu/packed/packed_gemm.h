#pragma once

#include "cpu/packed/layout.h"

namespace rafter::cpu::packed {

// Consecutive rows of the input and the output, and the matrix of weights that they are multiplied
// by.
struct RowBlock {
    std::int64_t firstRow = 0;
    std::int64_t rows = 0;
    std::int64_t matrix = 0;
};

struct GemmBuffers {
    const std::byte* input = nullptr;
    const std::byte* weights = nullptr; // packed matrices, one after another
    std::byte* output = nullptr;
    std::byte* workspace = nullptr;
    // From fp32 to the output's type. Its column scale, if any, is a shared one.
    simd::Epilogue epilogue;
};

// A threaded product with packed weights: of one matrix, a batch, or experts.
class PackedGemm {
public:
    // `inputType` is int8 for w4a8, and otherwise fp32, bf16 or fp16.
    PackedGemm(const Recipe& recipe, const PackedLayout& layout, DataType inputType,
               const std::vector<RowBlock>& blocks);

    std::int64_t workspaceBytes() const;
    std::string kernelName() const;
    void run(const GemmBuffers& buffers) const;

private:
    template <typename Slab>
    void runWith(const GemmBuffers& buffers) const;
    template <typename Slab>
    void copyRow(const RowBlock& block, std::int64_t row, const GemmBuffers& buffers) const;
    template <typename Slab>
    void multiplyTile(const RowBlock& block, std::int64_t firstChannel,
                      const GemmBuffers& buffers) const;

    OperandFormat m_weightFormat;
    PackedLayout m_layout;
    DataType m_inputType;
    std::vector<RowBlock> m_blocks;
    std::vector<std::int32_t> m_blockOfRow;
    std::int64_t m_slabsPerRow;
    std::int64_t m_tileChannels;
    std::int64_t m_sumBytes = 0; // of one thread
};

} // namespace rafter::cpu::packed
