#pragma once

#include "core/analysis/rows.h"
#include "core/base/progress.h"
#include "core/workload/operation.h"

// One workload with one or two of its dimensions varied: the data of the sweep and payoff views.
namespace rafter {

// The names of the dimensions that the workload's operation has, the most informative first.
std::vector<std::string> dimensionsOf(const Workload& workload);

// These throw InputError for a dimension that the workload does not have.
const Dimension& dimensionNamed(const Workload& workload, std::string_view word);
std::int64_t dimensionValue(const Workload& workload, std::string_view dimension);
// Empty if no such workload exists, as when the kernel would outgrow the image.
std::optional<Workload> withDimension(Workload workload, std::string_view dimension,
                                      std::int64_t value);

// At most `count` ascending values from `first` to `last`, evenly spaced in the logarithm.
std::vector<std::int64_t> sweepValues(const Dimension& dimension, std::int64_t first,
                                      std::int64_t last, int count);

struct SweepAxis {
    std::string dimension;
    std::vector<std::int64_t> values;
};

// A range that suits the dimension and includes the workload's own value.
SweepAxis defaultAxis(const Workload& workload, std::string_view dimension, int count = 128);

struct PayoffMap {
    SweepAxis x;
    SweepAxis y;
    std::vector<std::optional<Speedup>> cells; // empty where the case is invalid or unsupported
    Basis basis;

    const std::optional<Speedup>& at(std::size_t xIndex, std::size_t yIndex) const {
        return cells[yIndex * x.values.size() + xIndex];
    }
};

// The speed-up of the workload's recipe at every point of the grid. Break-even is `gainThreshold`.
PayoffMap payoffMap(const Workload& workload, const std::shared_ptr<const Device>& device,
                    SweepAxis x, SweepAxis y, const AnalysisOptions& options = {},
                    const Progress& progress = {});

} // namespace rafter
