#include "core/worker/reference_sum.h"

#include <algorithm>
#include <numeric>

namespace rafter {
namespace {

class GemmReference {
public:
    GemmReference(const Workload& workload, Pass pass, Values left, Values right)
        : m_gemm(workload.gemm()), m_view(passView(gemmView(workload), pass)), m_pass(pass),
          m_groupEnds(groupRows(workload)), m_left(std::move(left)), m_right(std::move(right)) {
        std::partial_sum(m_groupEnds.begin(), m_groupEnds.end(), m_groupEnds.begin());
    }

    ReferenceSum operator()(std::int64_t row, std::int64_t column) const {
        if (m_pass == Pass::Wgrad) {
            const std::int64_t item = row / m_gemm.n / m_gemm.groups;
            const std::int64_t group = row / m_gemm.n % m_gemm.groups;
            return dot(item * m_gemm.n + row % m_gemm.n, item * m_gemm.k + column,
                       group == 0 ? 0 : m_groupEnds[group - 1], m_groupEnds[group]);
        }
        const std::int64_t group =
            std::ranges::upper_bound(m_groupEnds, row % m_gemm.m) - m_groupEnds.begin();
        return dot(row, (row / m_gemm.m * m_gemm.groups + group) * m_view.n + column, 0, m_view.k);
    }

private:
    ReferenceSum dot(std::int64_t leftRow, std::int64_t rightRow, std::int64_t first,
                     std::int64_t end) const {
        ReferenceSum total;
        for (std::int64_t index = first; index < end; ++index)
            total.add(m_left(leftRow, index) * m_right(rightRow, index));
        return total;
    }

    GemmShape m_gemm;
    GemmView m_view;
    Pass m_pass;
    std::vector<std::int64_t> m_groupEnds;
    Values m_left;
    Values m_right;
};

class ConvReference {
public:
    ConvReference(const ConvShape& conv, Pass pass, Values left, Values right)
        : m_conv(conv), m_pass(pass), m_taps(kernelTaps(conv)),
          m_groupInputs(conv.inChannels / conv.groups),
          m_groupOutputs(conv.outChannels / conv.groups), m_left(std::move(left)),
          m_right(std::move(right)) {
        for (const ConvAxis& axis : conv.axes)
            m_outputExtents.push_back(outputExtent(axis, conv.transposed));
    }

    ReferenceSum operator()(std::int64_t row, std::int64_t column) const {
        if (m_pass == Pass::Inference)
            return forward(row, column);
        return m_pass == Pass::Dgrad ? inputGradient(row, column) : weightGradient(row, column);
    }

private:
    enum class From { Input, Output };

    // The pixel on the other side that `tap` joins to this one; none in padding or between strides.
    std::optional<std::int64_t> partner(From side, std::int64_t pixel, std::int64_t tap) const {
        const bool stridesOver = (side == From::Output) != m_conv.transposed;
        std::int64_t other = 0;
        std::int64_t otherPixels = 1;
        for (std::size_t index = m_conv.axes.size(); index-- > 0;) {
            const ConvAxis& axis = m_conv.axes[index];
            const std::int64_t extent = side == From::Input ? axis.size : m_outputExtents[index];
            const std::int64_t otherExtent =
                side == From::Input ? m_outputExtents[index] : axis.size;
            const std::int64_t shift = tap % axis.kernel * axis.dilation - axis.padBefore;
            std::int64_t position = pixel % extent;
            if (stridesOver)
                position = position * axis.stride + shift;
            else if ((position - shift) % axis.stride == 0)
                position = (position - shift) / axis.stride;
            else
                return std::nullopt;
            if (position < 0 || position >= otherExtent)
                return std::nullopt;
            other += position * otherPixels;
            otherPixels *= otherExtent;
            pixel /= extent;
            tap /= axis.kernel;
        }
        return pixel * otherPixels + other;
    }

    ReferenceSum forward(std::int64_t pixel, std::int64_t outChannel) const {
        const std::int64_t firstChannel = outChannel / m_groupOutputs * m_groupInputs;
        ReferenceSum total;
        for (std::int64_t tap = 0; tap < m_taps; ++tap) {
            const auto source = partner(From::Output, pixel, tap);
            for (std::int64_t channel = 0; source && channel < m_groupInputs; ++channel) {
                total.add(m_left(*source, firstChannel + channel) *
                          m_right(outChannel, tap * m_groupInputs + channel));
            }
        }
        return total;
    }

    ReferenceSum inputGradient(std::int64_t pixel, std::int64_t inChannel) const {
        const std::int64_t first = inChannel / m_groupInputs * m_groupOutputs;
        ReferenceSum total;
        for (std::int64_t tap = 0; tap < m_taps; ++tap) {
            const auto source = partner(From::Input, pixel, tap);
            for (std::int64_t channel = first; source && channel < first + m_groupOutputs;
                 ++channel) {
                total.add(m_left(*source, channel) *
                          m_right(channel, tap * m_groupInputs + inChannel % m_groupInputs));
            }
        }
        return total;
    }

    ReferenceSum weightGradient(std::int64_t outChannel, std::int64_t column) const {
        const std::int64_t inChannel =
            outChannel / m_groupOutputs * m_groupInputs + column % m_groupInputs;
        const std::int64_t pixels = outputElements(m_conv) / m_conv.outChannels;
        ReferenceSum total;
        for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
            if (const auto source = partner(From::Output, pixel, column / m_groupInputs))
                total.add(m_left(pixel, outChannel) * m_right(*source, inChannel));
        }
        return total;
    }

    ConvShape m_conv;
    Pass m_pass;
    std::int64_t m_taps;
    std::int64_t m_groupInputs;
    std::int64_t m_groupOutputs;
    std::vector<std::int64_t> m_outputExtents;
    Values m_left;
    Values m_right;
};

} // namespace

ReferenceProduct referenceProduct(const Workload& workload, Pass pass, const Values& left,
                                  const Values& right) {
    if (workload.op() == Operation::Conv)
        return ConvReference(workload.conv(), pass, left, right);
    return GemmReference(workload, pass, left, right);
}

} // namespace rafter
