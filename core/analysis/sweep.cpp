#include "core/analysis/sweep.h"

#include "core/analysis/row_predictor.h"
#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace rafter {
namespace {

struct Dimension {
    Operation op;
    std::string_view word;
    std::int64_t& (*field)(Workload& workload);
    std::int64_t first; // of the default range
    std::int64_t last;
};

// clang-format off
constexpr auto dimensions = std::to_array<Dimension>({
    {Operation::Gemm, "m", [](Workload& w) -> std::int64_t& { return w.gemm.m; }, 1, 32768},
    {Operation::Gemm, "n", [](Workload& w) -> std::int64_t& { return w.gemm.n; }, 64, 32768},
    {Operation::Gemm, "k", [](Workload& w) -> std::int64_t& { return w.gemm.k; }, 64, 32768},
    {Operation::Gemm, "batch", [](Workload& w) -> std::int64_t& { return w.gemm.batch; }, 1, 256},
    {Operation::Gemm, "groups", [](Workload& w) -> std::int64_t& { return w.gemm.groups; }, 1, 256},
    {Operation::Conv, "batch", [](Workload& w) -> std::int64_t& { return w.conv.batch; }, 1, 256},
    {Operation::Conv, "cin", [](Workload& w) -> std::int64_t& { return w.conv.inChannels; }, 16, 2048},
    {Operation::Conv, "cout", [](Workload& w) -> std::int64_t& { return w.conv.outChannels; }, 16, 2048},
    {Operation::Conv, "size", [](Workload& w) -> std::int64_t& { return w.conv.axes.back().size; }, 7, 224},
    {Operation::Quantize, "m", [](Workload& w) -> std::int64_t& { return w.gemm.m; }, 1, 32768},
    {Operation::Quantize, "k", [](Workload& w) -> std::int64_t& { return w.gemm.k; }, 64, 32768},
    {Operation::Observer, "elements", [](Workload& w) -> std::int64_t& { return w.observer.shape.back(); }, 1024, 1 << 28},
});
// clang-format on

const Dimension& dimensionNamed(const Workload& workload, std::string_view word) {
    for (const Dimension& dimension : dimensions) {
        if (dimension.op == workload.op && dimension.word == word)
            return dimension;
    }
    const Names known = dimensionsOf(workload);
    throw InputError(
        fmt::format("'{}' cannot vary in a {}.{}", elided(word, 40), nameOf(workload.op),
                    known.empty() ? "" : " These can: " + joinText(known, ", ") + "."));
}

} // namespace

std::vector<std::string> dimensionsOf(const Workload& workload) {
    Names words;
    for (const Dimension& dimension : dimensions) {
        if (dimension.op == workload.op)
            words.emplace_back(dimension.word);
    }
    return words;
}

std::int64_t dimensionValue(const Workload& workload, std::string_view dimension) {
    Workload copy = workload;
    const std::int64_t value = dimensionNamed(workload, dimension).field(copy);
    return workload.op == Operation::Observer ? elementCount(workload.observer) : value;
}

std::optional<Workload> withDimension(Workload workload, std::string_view dimension,
                                      std::int64_t value) {
    std::int64_t& field = dimensionNamed(workload, dimension).field(workload);
    if (workload.op == Operation::Observer)
        value = std::max<std::int64_t>(1, value / (elementCount(workload.observer) / field));
    // Rows that were listed for each group fit only their own m and groups.
    if (value != field && (dimension == "m" || dimension == "groups") &&
        workload.gemm.split == Split::Explicit) {
        workload.gemm.split = Split::Even;
        workload.gemm.explicitRows.clear();
    }
    field = value;
    if (dimension == "size") {
        for (ConvAxis& axis : workload.conv.axes)
            axis.size = value;
    }
    try {
        validate(workload);
    } catch (const InputError&) {
        return std::nullopt;
    }
    return workload;
}

std::vector<std::int64_t> sweepValues(std::string_view dimension, std::int64_t first,
                                      std::int64_t last, int count) {
    const bool aligned =
        dimension == "n" || dimension == "k" || dimension == "cin" || dimension == "cout";
    // Some libraries copy the input to pad its rows to a multiple of 4.
    const double multiple = aligned ? 32 : dimension == "m" ? 4 : 1;
    const double ratio = static_cast<double>(last) / static_cast<double>(first);
    std::vector<std::int64_t> values = {first};
    for (int index = 1; index < count; ++index) {
        const double exact = static_cast<double>(first) * std::pow(ratio, index / (count - 1.0));
        const double step = exact >= (aligned ? 1 : 4) * multiple ? multiple : aligned ? 16 : 1;
        const auto rounded = static_cast<std::int64_t>(std::round(exact / step) * step);
        const std::int64_t value = index == count - 1 ? last : rounded;
        if (value > values.back() && value <= last)
            values.push_back(value);
    }
    return values;
}

SweepAxis defaultAxis(const Workload& workload, std::string_view dimension, int count) {
    const Dimension& known = dimensionNamed(workload, dimension);
    const std::int64_t own = dimensionValue(workload, dimension);
    return {std::string(dimension),
            sweepValues(dimension, std::min(known.first, own), std::max(known.last, own), count)};
}

PayoffMap payoffMap(const Workload& workload, const std::shared_ptr<const Device>& device,
                    SweepAxis x, SweepAxis y, const AnalysisOptions& options,
                    const Progress& progress) {
    PayoffMap map{std::move(x), std::move(y)};
    RowPredictor predictor(device, options);
    if (const Row own = predictor.predict(workload); own.estimate)
        map.basis = own.estimate->basis;
    const auto cellCount = static_cast<double>(map.x.values.size() * map.y.values.size());
    for (const std::int64_t yValue : map.y.values) {
        if (progress)
            progress(static_cast<double>(map.cells.size()) / std::max(1.0, cellCount));
        const std::optional<Workload> line = withDimension(workload, map.y.dimension, yValue);
        for (const std::int64_t xValue : map.x.values) {
            const std::optional<Workload> cell =
                line ? withDimension(*line, map.x.dimension, xValue) : std::nullopt;
            map.cells.push_back(cell ? predictor.predict(*cell).speedup : std::nullopt);
        }
    }
    return map;
}

} // namespace rafter
