#include "core/analysis/sweep.h"

#include "core/analysis/row_predictor.h"
#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rafter {

const Dimension& dimensionNamed(const Workload& workload, std::string_view word) {
    for (const Dimension& dimension : workload.rules().dimensions) {
        if (dimension.name == word)
            return dimension;
    }
    const Names known = dimensionsOf(workload);
    throw InputError(
        fmt::format("'{}' cannot vary in a {}.{}", elided(word, 40), nameOf(workload.op()),
                    known.empty() ? "" : " These can: " + joinText(known, ", ") + "."));
}

std::vector<std::string> dimensionsOf(const Workload& workload) {
    Names words;
    for (const Dimension& dimension : workload.rules().dimensions)
        words.push_back(dimension.name);
    return words;
}

std::int64_t dimensionValue(const Workload& workload, std::string_view dimension) {
    return dimensionNamed(workload, dimension).get(workload);
}

std::optional<Workload> withDimension(Workload workload, std::string_view dimension,
                                      std::int64_t value) {
    dimensionNamed(workload, dimension).set(workload, value);
    try {
        validate(workload);
    } catch (const InputError&) {
        return std::nullopt;
    }
    return workload;
}

std::vector<std::int64_t> sweepValues(const Dimension& dimension, std::int64_t first,
                                      std::int64_t last, int count) {
    const auto multiple = static_cast<double>(dimension.multiple);
    const bool aligned = dimension.multiple >= 32; // small values still need 16 then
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
            sweepValues(known, std::min(known.first, own), std::max(known.last, own), count)};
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
