#include "cpu/product/finishing.h"

#include "cpu/cast/kernels.h"
#include "cpu/host/parallel.h"

namespace rafter::cpu {
namespace {

struct FinishingPass {
    const HostCase& host;
    FinishingStep step;
    FinishingOperands operands;
    Buffer from;
    Buffer to;
    MatrixShape shape;
    std::vector<Segment> segments;
    bool rowsAreChannels = false;

    void operator()(int set) const {
        forEachShare(shape.rows, from.bytes + to.bytes, 1,
                     [&](std::int64_t first, std::int64_t end) {
                         for (const Segment& segment : segments) {
                             const std::int64_t start = std::max(first, segment.outputRow);
                             const std::int64_t rows =
                                 std::min(end, segment.outputRow + segment.rows) - start;
                             if (rows <= 0)
                                 continue;
                             simd::applyEpilogue(
                                 epilogueAt(segment, start - segment.outputRow, set),
                                 host.at(from, set) + start * rowBytes(step.from, shape.columns),
                                 host.at(to, set) + start * rowBytes(step.to, shape.columns), rows,
                                 shape.columns);
                         }
                     });
    }

    simd::Scales scalesAt(Buffer scales, std::int64_t index, int set) const {
        const bool shared = scales.bytes == sizeof(float);
        return {host.at<float>(scales, set) + (shared ? 0 : index), shared};
    }

    simd::Epilogue epilogueAt(const Segment& segment, std::int64_t row, int set) const {
        simd::Epilogue epilogue{.from = step.from, .to = step.to, .relu = step.relu};
        if (step.scales) {
            epilogue.rowScales = scalesAt(operands.leftScales, segment.leftRow + row, set);
            epilogue.columnScales = scalesAt(operands.rightScales, segment.rightRow, set);
        }
        if (step.bias && rowsAreChannels)
            epilogue.rowBias = operands.bias.data() + row;
        else if (step.bias)
            epilogue.bias = operands.bias.data();
        if (bitsOf(step.to) == 8) {
            epilogue.outputScale = operands.outputScale;
            epilogue.outputZeroPoint = static_cast<float>(operands.outputZeroPoint);
        }
        return epilogue;
    }
};

} // namespace

Buffer addFinishingStep(HostCase& host, const Product& product, Layout layout,
                        const FinishingStep& step, Buffer from, const FinishingOperands& operands) {
    const MatrixShape shape = product.shape(Side::Output);
    const Buffer to = host.addOutput(rowBytes(step.to, shape.elements()), step.to);
    FinishingPass pass{host, step, operands, from, to, shape, product.segments()};
    if (layout == Layout::Nchw) {
        const std::int64_t images = product.channelsFirstImages;
        pass.shape = {images * shape.columns, shape.rows / images};
        pass.rowsAreChannels = true;
        pass.segments.clear();
        for (std::int64_t image = 0; image < images; ++image)
            pass.segments.push_back({.outputRow = image * shape.columns, .rows = shape.columns});
    }
    host.addStep(passStage(product.pass, step.name), simd::kernelName(), std::move(pass));
    return to;
}

} // namespace rafter::cpu
