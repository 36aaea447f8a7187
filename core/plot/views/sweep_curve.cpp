#include "core/plot/views/sweep_curve.h"

#include "core/analysis/sweep.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

// Adds up layers. Their errors are taken to move together, which gives the widest interval.
class LayerSum {
public:
    explicit LayerSum(std::int64_t value) : m_sample{.value = value} {}

    void add(const Row& row, double weight, const Estimate& time, const Speedup* speedup) {
        m_sample.work += weight * (row.workload.isProduct() ? row.flops : row.bytes);
        m_sample.boundSeconds += row.bound ? weight * row.bound->seconds : 0;
        Estimate& sum = m_sample.estimate;
        sum.seconds += weight * time.seconds;
        sum.lowSeconds += weight * time.lowSeconds;
        sum.highSeconds += weight * time.highSeconds;
        if (sum.basis.fit.empty() || (time.borrowed && !sum.borrowed))
            sum.basis = time.basis;
        sum.borrowed = sum.borrowed || time.borrowed;
        m_compared = m_compared && speedup;
        if (!speedup)
            return;
        const double baseline = weight * speedup->baselineSeconds;
        m_baseline += baseline;
        m_typical += baseline / speedup->value;
        m_slowest += baseline / speedup->low;
        m_fastest += baseline / speedup->high;
    }

    SweepSample total() {
        if (m_compared && m_baseline > 0)
            m_sample.speedup = {m_baseline / m_typical, m_baseline / m_slowest,
                                m_baseline / m_fastest};
        return m_sample;
    }

private:
    SweepSample m_sample;
    bool m_compared = true;
    double m_baseline = 0;
    double m_typical = 0;
    double m_slowest = 0;
    double m_fastest = 0;
};

// The gaining value nearest to `losing`.
std::int64_t edgeOfGain(const SweepCurve& curve, Gain gain, std::int64_t gaining,
                        std::int64_t losing) {
    while (std::abs(gaining - losing) > 1) {
        const std::int64_t middle = gaining + (losing - gaining) / 2;
        const std::optional<SweepSample> sample = curve.sample(middle);
        (sample && gains(sample->speedup, gain) ? gaining : losing) = middle;
    }
    return gaining;
}

} // namespace

std::optional<SweepSample> SweepCurve::sample(std::int64_t value) const {
    LayerSum sum(value);
    for (const SubjectLayer& layer : subject.layers) {
        const std::optional<Workload> workload = withDimension(
            withVariantOf(layer.workload, variant), layer.dimension, value * layer.factor);
        if (!workload)
            return std::nullopt;
        const Row row = predictor->predict(*workload);
        if (row.status != Status::Ok || !row.estimate)
            return std::nullopt;
        sum.add(row, subject.weightOf(layer), *row.estimate, row.speedup ? &*row.speedup : nullptr);
    }
    return sum.total();
}

std::vector<SweepSample> SweepCurve::samples(const std::vector<std::int64_t>& values) const {
    std::vector<SweepSample> sampled;
    for (const std::int64_t value : values) {
        if (std::optional<SweepSample> one = sample(value))
            sampled.push_back(std::move(*one));
    }
    return sampled;
}

std::vector<GainingRange> SweepCurve::gainingRangesOf(const std::vector<SweepSample>& sampled,
                                                      Gain gain) const {
    const SubjectLayer& lead = subject.lead();
    const bool leading = lead.dimension == dimensionsOf(lead.workload).front();
    std::vector<GainingRange> ranges;
    // The same ranges as the inspector's, wherever it has them.
    if (leading && !subject.isModel() && sampled.back().value <= largestSearchedM) {
        const Row row = predictor->predict(withVariantOf(lead.workload, variant));
        for (const GainingRange& range : gainingRanges(row, gain)) {
            if (range.first <= sampled.back().value)
                ranges.push_back({range.first, std::min(range.last, sampled.back().value)});
        }
        return ranges;
    }
    // Between the samples of an aligned dimension lie odd sizes, which follow no trend.
    const auto edge = [&](std::size_t gaining, std::size_t losing) {
        return leading && losing < sampled.size()
                   ? edgeOfGain(*this, gain, sampled[gaining].value, sampled[losing].value)
                   : sampled[gaining].value;
    };
    for (std::size_t index = 0; index < sampled.size(); ++index) {
        if (!gains(sampled[index].speedup, gain))
            continue;
        const std::size_t first = index;
        while (index + 1 < sampled.size() && gains(sampled[index + 1].speedup, gain))
            ++index;
        ranges.push_back(
            {first == 0 ? sampled[0].value : edge(first, first - 1), edge(index, index + 1)});
    }
    return ranges;
}

std::optional<SweepSample>
SweepCurve::measured(const std::vector<Row>& rows, std::int64_t value,
                     const std::map<std::size_t, std::size_t>& layerRows) const {
    if (layerRows.size() != subject.layers.size())
        return std::nullopt;
    LayerSum sum(value);
    for (const auto& [layer, index] : layerRows) {
        const Row& row = rows[index];
        const std::optional<double> seconds = row.measuredSeconds();
        if (!seconds)
            return std::nullopt;
        sum.add(row, subject.weightOf(subject.layers[layer]), {.seconds = *seconds},
                row.speedup && row.speedup->measured ? &*row.speedup : nullptr);
    }
    return sum.total();
}

std::string describeGains(const std::vector<GainingRange>& ranges, const std::string& dimension,
                          std::int64_t first, std::int64_t last) {
    constexpr std::size_t mostNamed = 6;
    const auto number = [](std::int64_t value) { return formatCount(static_cast<double>(value)); };
    if (ranges.empty() || ranges.front() == GainingRange{first, last})
        return fmt::format("at {} {} from {} to {}", ranges.empty() ? "no" : "every", dimension,
                           number(first), number(last));
    std::vector<std::string> parts;
    for (std::size_t index = 0; index < ranges.size(); ++index) {
        const GainingRange& range = ranges[index];
        if (index + 1 >= mostNamed && index + 1 < ranges.size() && ranges.size() > mostNamed + 1) {
            if (index + 1 == mostNamed)
                parts.push_back(fmt::format("{} more ranges", ranges.size() - mostNamed));
        } else if (range.last == last) {
            parts.push_back(number(range.first) + " and up");
        } else {
            parts.push_back(number(range.first) +
                            (range.first == range.last ? "" : " to " + number(range.last)));
        }
    }
    return fmt::format("at {} = {}", dimension, joinText(parts, "; "));
}

} // namespace rafter
