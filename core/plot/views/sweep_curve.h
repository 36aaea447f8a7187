#pragma once

#include "core/advice/verdicts.h"
#include "core/analysis/row_predictor.h"
#include "core/plot/views/subject.h"

// The numbers of the sweep view: a subject's estimates, summed over its layers.
namespace rafter {

struct SweepSample {
    std::int64_t value = 0;
    double work = 0; // FLOPs, or bytes where the subject is no product
    double boundSeconds = 0;
    Estimate estimate; // its time, interval and basis
    std::optional<Speedup> speedup;
    bool imported = false;
    bool disturbed = false;
};

// The subject, run one way on one device.
struct SweepCurve {
    const Subject& subject;
    Workload variant;
    std::shared_ptr<const Device> device;
    AnalysisOptions analysis;
    std::shared_ptr<RowPredictor> predictor = std::make_shared<RowPredictor>(device, analysis);

    // Empty if a layer cannot run at this value, or has no estimate.
    std::optional<SweepSample> sample(std::int64_t value) const;
    std::vector<SweepSample> samples(const std::vector<std::int64_t>& values) const;

    // Within the samples' range.
    std::vector<GainingRange> gainingRangesOf(const std::vector<SweepSample>& sampled,
                                              Gain gain) const;

    // The sum of measured times, if every layer has one. `layerRows` maps layers to rows.
    std::optional<SweepSample> measured(const std::vector<Row>& rows, std::int64_t value,
                                        const std::map<std::size_t, std::size_t>& layerRows) const;
};

// "at m = 1 to 128; 512 and up", of a sweep from `first` to `last`.
std::string describeGains(const std::vector<GainingRange>& ranges, const std::string& dimension,
                          std::int64_t first, std::int64_t last);

} // namespace rafter
