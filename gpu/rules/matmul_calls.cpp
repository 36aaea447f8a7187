#include "gpu/rules/matmul_calls.h"

namespace rafter::gpu {
namespace {

class OperandLocator {
public:
    OperandLocator(const OperandLayout& plan, bool alongDepth, bool libraryScales)
        : m_plan(plan), m_parts(castParts(plan)), m_alongDepth(alongDepth),
          m_scales(libraryScales ? scaleLayoutOf(plan.storedScaling()) : ScaleLayout::None) {}

    MatmulOperand operand(std::size_t span) const {
        return {m_plan.format.element, m_scales, m_alongDepth,
                m_parts[m_plan.transposes ? span : 0].codeColumns};
    }

    OperandOffsets offsets(std::size_t span) const {
        if (m_plan.transposes)
            return {m_parts[span].codeOffset, m_parts[span].scaleOffset, span};
        const std::int64_t row = m_plan.source.spans[span].storedFirst;
        const std::int64_t columns = m_parts.front().codeColumns;
        const bool stacksScales = m_scales != ScaleLayout::None && m_scales != ScaleLayout::Single;
        return {row * rowBytes(m_plan.format.element, columns),
                stacksScales ? storedScaleBytes(m_plan.storedScaling(), row, columns) : 0};
    }

private:
    const OperandLayout& m_plan;
    std::vector<CastPart> m_parts;
    bool m_alongDepth;
    ScaleLayout m_scales;
};

// Kernels tell no alignments between 16 and 256 bytes apart, and fewer kinds mean fewer to tune.
std::uint32_t alignmentAt(const MatmulCall& call) {
    const std::int64_t bits = call.left.elements | call.right.elements | call.outputOffset | 256;
    const auto lowest = static_cast<std::uint32_t>(bits & -bits);
    return lowest > 16 && lowest < 256 ? 16 : lowest;
}

} // namespace

std::vector<MatmulCall> matmulCalls(const PassPlan& plan) {
    const bool quantized = plan.left.isQuantized();
    const bool wgrad = plan.pass == Pass::Wgrad;
    const OperandLocator left(plan.left, quantized || !wgrad, plan.fused.scales);
    const OperandLocator right(plan.right, quantized || plan.pass == Pass::Inference,
                               plan.fused.scales);
    const std::int64_t columns = plan.output.columns;

    std::vector<MatmulCall> calls;
    for (std::size_t span = 0; span < plan.output.spans.size(); ++span) {
        const RowSpan& output = plan.output.spans[span];
        if (output.storedRows == 0)
            continue;
        MatmulCall call{.shape = {.rows = output.storedRows,
                                  .columns = columns,
                                  .left = left.operand(span),
                                  .right = right.operand(span),
                                  .output = {.type = plan.productType, .stride = columns}},
                        .left = left.offsets(span),
                        .right = right.offsets(span),
                        .outputOffset = output.storedFirst * rowBytes(plan.productType, columns)};
        call.shape.depth = call.shape.left.alongDepth ? call.shape.left.stride
                                                      : plan.left.source.spans[span].storedRows;
        call.shape.alignment = alignmentAt(call);
        calls.push_back(call);
        if (plan.method == Method::Matmul && calls.size() == 2)
            break;
    }
    if (plan.method == Method::Matmul && calls.size() == 2) {
        // The second matrix's offsets are the strides.
        MatmulShape& shape = calls.front().shape;
        const MatmulCall& second = calls.back();
        shape.batch = std::ssize(plan.output.spans);
        shape.left.batchStride = second.left.elements * 8 / bitsOf(shape.left.type);
        shape.right.batchStride = second.right.elements * 8 / bitsOf(shape.right.type);
        shape.output.batchStride = second.outputOffset * 8 / bitsOf(shape.output.type);
        shape.alignment = second.shape.alignment;
        calls.pop_back();
    }
    return calls;
}

} // namespace rafter::gpu
