#include "core/workload/geometry.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

namespace rafter {
namespace {

template <typename Extent>
std::int64_t productOverAxes(const ConvShape& conv, Extent extent) {
    std::int64_t product = 1;
    for (const ConvAxis& axis : conv.axes)
        product *= std::invoke(extent, axis);
    return product;
}

std::int64_t outputPositions(const ConvShape& conv) {
    return productOverAxes(
        conv, [&](const ConvAxis& axis) { return outputExtent(axis, conv.transposed); });
}

// Tap t reads t·dilation − pad + o·stride for each output o: a run within one residue of the
// stride. Taps a period apart share a residue, and their runs start in order, so the union is one
// sweep.
std::int64_t touchedExtent(const ConvAxis& axis) {
    const std::int64_t outputs = outputExtent(axis, false);
    const std::int64_t period = axis.stride / std::gcd(axis.stride, axis.dilation);
    std::int64_t touched = 0;
    for (std::int64_t firstTap = 0; firstTap < std::min(period, axis.kernel); ++firstTap) {
        const std::int64_t offset = firstTap * axis.dilation - axis.padBefore;
        std::int64_t next = (offset % axis.stride + axis.stride) % axis.stride;
        for (std::int64_t tap = firstTap; tap < axis.kernel; tap += period) {
            const std::int64_t start = tap * axis.dilation - axis.padBefore;
            const std::int64_t first = std::max(start, next);
            const std::int64_t last = std::min(start + (outputs - 1) * axis.stride, axis.size - 1);
            if (first > last)
                continue;
            const std::int64_t count = (last - first) / axis.stride + 1;
            touched += count;
            next = first + count * axis.stride;
        }
    }
    return touched;
}

// Among many groups, counting is far quicker than sorting.
void sortCuts(std::vector<std::int64_t>& cuts, std::int64_t largest) {
    if (largest > 4 * std::ssize(cuts)) {
        std::ranges::sort(cuts);
        return;
    }
    std::vector<std::int32_t> counts(largest + 1);
    for (const std::int64_t cut : cuts)
        ++counts[cut];
    auto next = cuts.begin();
    for (std::int64_t value = 0; value <= largest; ++value)
        next = std::fill_n(next, counts[value], value);
}

} // namespace

GemmView gemmView(const Workload& workload) {
    if (const auto* gemm = std::get_if<GemmShape>(&workload.shape))
        return {gemm->batch, gemm->m, gemm->n, gemm->k};
    if (const auto* cast = std::get_if<CastShape>(&workload.shape))
        return {1, cast->m, 0, cast->k};
    const ConvShape& conv = workload.conv();
    const std::int64_t inputs = conv.inChannels / conv.groups;
    const std::int64_t outputs = conv.outChannels / conv.groups;
    // A transposed convolution scatters each input position through every tap.
    if (conv.transposed)
        return {conv.groups, inputElements(conv) / conv.inChannels, outputs * kernelTaps(conv),
                inputs};
    return {conv.groups, conv.batch * outputPositions(conv), outputs, inputs * kernelTaps(conv)};
}

GemmView passView(const GemmView& forward, Pass pass) {
    if (pass == Pass::Dgrad)
        return {forward.batch, forward.m, forward.k, forward.n};
    if (pass == Pass::Wgrad)
        return {forward.batch, forward.n, forward.k, forward.m};
    return forward;
}

std::vector<Pass> passesOf(const Workload& workload) {
    if (workload.pass == Pass::Training)
        return {Pass::Inference, Pass::Dgrad, Pass::Wgrad};
    return {workload.pass};
}

std::int64_t groupsWithRows(const Workload& workload) {
    const GemmShape& gemm = workload.gemm();
    const std::int64_t most = std::min(gemm.groups, gemm.m);
    if (gemm.split == Split::Even)
        return most;
    if (gemm.split != Split::Routed)
        return std::ranges::count_if(groupRows(workload),
                                     [](std::int64_t rows) { return rows > 0; });
    // The number to expect, where each token chooses its groups at random.
    const auto groups = static_cast<double>(gemm.groups);
    const auto chosen = static_cast<double>(gemm.groupsPerToken);
    const double missed = std::pow(1 - chosen / groups, static_cast<double>(gemm.m) / chosen);
    return std::clamp<std::int64_t>(std::llround(groups * (1 - missed)),
                                    std::min(most, gemm.groupsPerToken), most);
}

std::vector<std::int64_t> groupRows(const Workload& workload) {
    const GemmShape& gemm = workload.gemm();
    if (gemm.split == Split::Explicit)
        return gemm.explicitRows;
    std::vector<std::int64_t> rows(gemm.groups);
    if (gemm.split != Split::Random) {
        const std::int64_t reached = groupsWithRows(workload);
        std::fill_n(rows.begin(), reached, gemm.m / reached);
        std::fill_n(rows.begin(), gemm.m % reached, gemm.m / reached + 1);
        return rows;
    }
    // Cutting [0, m] at random points sums to m by construction. The engine's own output is used
    // because the standard fixes it, and not that of its distributions.
    std::mt19937_64 engine(workload.seed);
    for (std::int64_t& cut : rows)
        cut = static_cast<std::int64_t>(engine() % static_cast<std::uint64_t>(gemm.m + 1));
    rows.back() = gemm.m;
    sortCuts(rows, gemm.m);
    std::adjacent_difference(rows.begin(), rows.end(), rows.begin());
    return rows;
}

std::int64_t outputExtent(const ConvAxis& axis, bool transposed) {
    const std::int64_t reach = axis.dilation * (axis.kernel - 1) + 1;
    const std::int64_t padding = axis.padBefore + axis.padAfter;
    if (transposed)
        return (axis.size - 1) * axis.stride - padding + reach + axis.outputPad;
    return axis.size + padding < reach ? 0 : (axis.size + padding - reach) / axis.stride + 1;
}

std::int64_t inputElements(const ConvShape& conv) {
    return conv.batch * conv.inChannels * productOverAxes(conv, &ConvAxis::size);
}

std::int64_t outputElements(const ConvShape& conv) {
    return conv.batch * conv.outChannels * outputPositions(conv);
}

std::int64_t weightElements(const ConvShape& conv) {
    return conv.outChannels * (conv.inChannels / conv.groups) * kernelTaps(conv);
}

std::int64_t kernelTaps(const ConvShape& conv) {
    return productOverAxes(conv, &ConvAxis::kernel);
}

std::int64_t touchedInputElements(const ConvShape& conv) {
    if (conv.transposed)
        return inputElements(conv);
    return conv.batch * conv.inChannels * productOverAxes(conv, touchedExtent);
}

std::optional<std::string> whyNotLowerable(const ConvShape& conv) {
    const auto needs = [](std::string_view word, std::int64_t wanted, std::int64_t actual) {
        return fmt::format("lowering=gemm needs {}={}, and this convolution has {}", word, wanted,
                           actual);
    };
    if (conv.transposed)
        return needs("transposed", 0, 1);
    for (const ConvAxis& axis : conv.axes) {
        if (axis.kernel != 1)
            return needs("kernel", 1, axis.kernel);
        if (axis.stride != 1)
            return needs("stride", 1, axis.stride);
        if (axis.padBefore != 0 || axis.padAfter != 0)
            return needs("pad", 0, std::max(axis.padBefore, axis.padAfter));
        if (axis.dilation != 1)
            return needs("dilation", 1, axis.dilation);
    }
    if (conv.groups != 1)
        return needs("groups", 1, conv.groups);
    return std::nullopt;
}

std::int64_t elementCount(const ObserverSpec& observer) {
    return std::accumulate(observer.shape.begin(), observer.shape.end(), std::int64_t{1},
                           std::multiplies());
}

std::int64_t channelCount(const ObserverSpec& observer) {
    return observer.isPerChannel() ? observer.shape.at(observer.axis) : 1;
}

} // namespace rafter
