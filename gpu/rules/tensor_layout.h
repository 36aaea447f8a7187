#pragma once

#include "core/worker/operands.h"
#include "gpu/rules/scale_layout.h"

// How a matrix lies in device memory. Its *natural* form has no padding and is channels-last.
namespace rafter::gpu {

// One matrix of a batch, or one group's share.
struct RowSpan {
    std::int64_t naturalFirst = 0;
    std::int64_t rows = 0;
    std::int64_t storedFirst = 0;
    std::int64_t storedRows = 0; // with padding; 0 if the product leaves it out
};

enum class ChannelOrder {
    Last,
    First,
    Converted, // the user's tensor is channels-first, and the product's a channels-last copy
};

struct TensorLayout {
    std::vector<RowSpan> spans;
    std::int64_t columns = 0;

    // The columns are runs of `channels`, one for each tap of a filter, stored `storedChannels`
    // apart.
    std::int64_t channels = 0;
    std::int64_t storedChannels = 0;
    ChannelOrder order = ChannelOrder::Last;
    std::int64_t planeSize = 0; // the pixels or taps of one channel, where channels come first

    std::int64_t storedRows() const { return spans.back().storedFirst + spans.back().storedRows; }
    std::int64_t storedColumns() const { return columns / channels * storedChannels; }
    std::int64_t storedBytes(DataType type) const {
        return storedRows() * rowBytes(type, storedColumns());
    }
    std::size_t spanOfRow(std::int64_t naturalRow) const;

    // Calls body(span's index, part) for the parts of a natural patch, with rows counted from the
    // start of their span.
    template <typename Body>
    void cutAtSpans(const Patch& patch, const Body& body) const {
        std::size_t index = 0;
        patch.cutRowsAt(
            [&](std::int64_t row) {
                index = spanOfRow(row);
                return spans[index].naturalFirst + spans[index].rows;
            },
            [&](const Patch& part) {
                body(index,
                     part.movedTo(part.firstRow - spans[index].naturalFirst, part.firstColumn));
            });
    }
};

// Matrices one below the other, each starting at a multiple of `alignment`.
TensorLayout stackMatrices(const std::vector<std::int64_t>& rows,
                           const std::vector<std::int64_t>& storedRows, std::int64_t columns,
                           std::int64_t alignment = 1);

// Spreads dense data out to the stored form, with zeros between. Left-out matrices take none of it.
std::vector<std::byte> padTensor(const TensorLayout& plan, DataType type,
                                 std::vector<std::byte> dense);

// Reads stored rows and columns as natural ones. A left-out matrix reads as zeros. The results keep
// a reference to `plan`.
Values naturalValues(const TensorLayout& plan, Values stored);
Values naturalChannelsFirst(const TensorLayout& plan, const void* data, DataType type);

// One for each stored row, counting only the matrices that are stored. Empty for a single matrix.
std::vector<RowPlace> rowPlaces(const TensorLayout& plan);

// One launch of a quantizer: the whole operand, or one span if each is transposed.
struct CastPart {
    std::int64_t sourceRow = 0;
    std::int64_t rows = 0; // this and the next two describe the output
    std::int64_t columns = 0;
    std::int64_t codeColumns = 0;
    std::int64_t codeOffset = 0; // bytes, as is the next
    std::int64_t scaleOffset = 0;
};

struct OperandLayout {
    Side side = Side::Left;
    bool isWeight = false;
    TensorLayout source;
    DataType sourceType = DataType::Bf16;
    OperandFormat format;
    std::int64_t codeMultiple = 1; // the cast pads its rows with zeros to a multiple of this
    bool transposes = false;
    std::int64_t images = 1;   // as in CastJob
    bool repeatsScale = false; // a tensor's scale is written once a row, to pair with row scales

    bool isQuantized() const { return format.scaling.granularity != Granularity::None; }
    Scaling storedScaling() const;
};

// The workload for which a GEMM's weights are generated. It leaves out the experts that get no
// rows, since those need no weights.
Workload withStoredWeightsOnly(Workload workload, const OperandLayout& weights);

// If the operand transposes, there is one part for each span. An extra part at the end holds the
// total bytes.
std::vector<CastPart> castParts(const OperandLayout& plan);

} // namespace rafter::gpu
