#include "core/base/text.h"
#include "core/base/units.h"
#include "core/plot/scene.h"
#include "core/plot/views/axes.h"
#include "core/plot/views/row_text.h"
#include "core/plot/views/series.h"
#include "core/plot/views/sweep_series.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <utility>

namespace rafter {
namespace {

class SweepDrawing {
public:
    SweepDrawing(const std::vector<Row>& rows, const FigureSpec& spec, const Subject& subject)
        : m_rows(rows), m_spec(spec), m_subject(subject), m_dimension(subject.lead().dimension),
          m_product(subject.lead().workload.hasWeights()),
          m_metric(sweptMetric(subject.lead().workload, spec.metric)) {}

    Scene build() {
        m_series = sweepSeries(m_subject, m_rows, m_spec, m_scene.notes);
        if (m_series.empty())
            return emptyScene(m_scene.notes.empty()
                                  ? "Pick a device with known roofs and a quantized recipe that it "
                                    "runs, to see how the speed-up changes with the shape."
                                  : m_scene.notes.front() + " Pick another recipe or device.");
        arrangePanels();
        includePoints();
        describe();
        return std::move(m_scene);
    }

private:
    void arrangePanels() {
        std::vector<const Device*> devices;
        for (const SweepSeries& series : m_series) {
            if (devices.empty() || devices.back() != series.curve.device.get())
                devices.push_back(series.curve.device.get());
        }
        const bool overlays = devices.size() > 1 && m_spec.overlaysDevices();
        VariantStyles variants;
        Names providers;
        std::vector<std::vector<const SweepSeries*>> members(overlays ? 1 : devices.size());
        for (SweepSeries& series : m_series) {
            const Device* device = series.curve.device.get();
            const auto position =
                static_cast<std::size_t>(std::ranges::find(devices, device) - devices.begin());
            const Workload& variant = series.cases.variant;
            series.style = variants.of(variant);
            FacetValue filtersBy{Facet::Recipe, recipeVariantLabel(variant)};
            if (overlays) {
                series.name = shortName(*device) + " " + series.name;
                series.style.ink = nthInk(position);
                filtersBy = {Facet::Device, device->id};
            } else if (!variant.provider.empty()) { // rivals would otherwise look alike
                addOnce(providers, variant.provider);
                series.style.ink =
                    nthInk(std::ranges::find(providers, variant.provider) - providers.begin());
                filtersBy = {Facet::Provider, variant.provider};
            }
            if (std::ranges::count(m_scene.legend, series.name, &LegendEntry::text) == 0) {
                m_scene.legend.push_back({series.name, Swatch::MarkedLine, series.style,
                                          dashOf(series.style), filtersBy});
                m_scene.seriesNames.push_back(series.name);
            }
            members[overlays ? 0 : position].push_back(&series);
        }
        keepHiddenKeys(m_scene.legend, m_spec);
        for (const std::vector<const SweepSeries*>& shown : members) {
            Panel& panel = m_scene.panels.emplace_back();
            if (members.size() > 1)
                panel.title = fullName(*shown.front()->curve.device);
            drawPanel(panel, shown);
        }
        if (devices.size() == 1)
            m_scene.subtitle = "On " + fullName(*devices.front()) + ". ";
    }

    static Dash dashOf(const MarkerStyle& style) {
        return style.tail > 0 ? Dash::Dashed : Dash::Solid;
    }

    static std::string estimateName(const SweepSeries& series) {
        return series.curve.device->id + " " + variantLabel(byAnyProvider(series.cases.variant));
    }

    void drawPanel(Panel& panel, const std::vector<const SweepSeries*>& shown) {
        if (m_metric == SweepMetric::Speedup)
            panel.curves.push_back({{{farBelow, gainThreshold}, {farAbove, gainThreshold}},
                                    Ink::Text,
                                    1,
                                    Dash::Dashed,
                                    0.8,
                                    "pays above " + formatRatio(gainThreshold)});
        std::map<std::string, int> sharers;
        for (const SweepSeries* series : shown)
            ++sharers[estimateName(*series)];
        int lane = static_cast<int>(sharers.size());
        for (const SweepSeries* series : shown) {
            // Providers share one estimate, which must not pass for any one's own.
            const int count = std::exchange(sharers[estimateName(*series)], 0);
            SweepSeries estimated = *series;
            if (count > 1) {
                estimated.name = variantLabel(byAnyProvider(series->cases.variant));
                estimated.style = {Ink::Muted};
            }
            if (count > 0)
                drawEstimate(panel, estimated);
            drawMeasurements(panel, *series, series->cases.rows);
            drawMeasurements(panel, *series, series->cases.importedRows);
            if (m_metric != SweepMetric::Speedup)
                continue;
            if (count > 0)
                drawGains(panel, estimated, --lane);
            noteContradictions(*series,
                               series->curve.gainingRangesOf(series->samples, Gain::Likely));
        }
        panel.probe = probeOf(shown);
    }

    void drawEstimate(Panel& panel, const SweepSeries& series) {
        const Ink ink = series.style.ink;
        Curve curve{.ink = ink, .width = 2, .dash = dashOf(series.style)};
        Curve bound{.ink = ink, .width = 1.2, .dash = Dash::Dotted};
        std::vector<Xy> lower;
        Area band{.ink = ink, .opacity = 0.14};
        for (const SweepSample& sample : series.samples) {
            const Reading reading = *readingOf(sample, m_metric);
            const auto x = static_cast<double>(sample.value);
            curve.points.push_back({x, reading.value});
            band.outline.push_back({x, reading.high});
            lower.push_back({x, reading.low});
            if (m_metric != SweepMetric::Speedup && sample.boundSeconds > 0)
                bound.points.push_back({x, m_metric == SweepMetric::Time
                                               ? sample.boundSeconds
                                               : sample.work / sample.boundSeconds});
            m_x.include(x);
            m_y.include(reading.low);
            // A very wide interval must not flatten the curves.
            m_y.include(m_metric == SweepMetric::Speedup
                            ? std::min(reading.high, 1.3 * reading.value)
                            : reading.high);
            m_bases.insert(sample.estimate.basis);
            m_scene.records.push_back({"curve", series.name, "", series.curve.device->id,
                                       "estimate", x, reading.value, std::nullopt, reading.low,
                                       reading.high});
        }
        for (const Xy point : bound.points)
            m_y.include(point.y);
        band.outline.insert(band.outline.end(), lower.rbegin(), lower.rend());
        // The legend's shape, once on each curve, tells the curves apart without their colours.
        MarkerStyle badge = series.style;
        badge.hollow = true;
        panel.totals.push_back({curve.points.back(), badge});
        panel.areas.push_back(std::move(band));
        panel.curves.push_back(std::move(bound));
        panel.curves.push_back(std::move(curve));
    }

    void drawMeasurements(Panel& panel, const SweepSeries& series, const CaseRows& cases) {
        const auto name = std::ranges::find(m_scene.seriesNames, series.name);
        for (const auto& [value, layerRows] : cases) {
            const auto sample = series.curve.measured(m_rows, value, layerRows);
            const auto reading = sample ? readingOf(*sample, m_metric) : std::nullopt;
            if (!reading)
                continue;
            const Xy at{static_cast<double>(value), reading->value};
            m_pointHeights.push_back(at.y);
            std::optional<Whisker> whisker;
            if (reading->low < reading->high && !sample->disturbed)
                whisker = {{at.x, reading->low}, {at.x, reading->high}};
            if (m_subject.isModel()) {
                MarkerStyle style = series.style;
                style.imported = sample->imported;
                style.disturbed = sample->disturbed;
                panel.totals.push_back({at, style, whisker});
                m_scene.records.push_back({"point", series.name, "", series.curve.device->id,
                                           style.imported ? "imported" : "measured", at.x, at.y,
                                           std::nullopt, reading->low, reading->high,
                                           style.disturbed});
                continue;
            }
            const std::size_t row = layerRows.begin()->second;
            panel.markers.push_back({at, static_cast<std::uint32_t>(row),
                                     static_cast<std::uint32_t>(name - m_scene.seriesNames.begin()),
                                     styleFor(m_rows[row], series.style), whisker});
        }
    }

    void drawGains(Panel& panel, const SweepSeries& series, int lane) {
        const auto likely = series.curve.gainingRangesOf(series.samples, Gain::Likely);
        const auto clear = series.curve.gainingRangesOf(series.samples, Gain::Clear);
        for (const auto* ranges : {&likely, &clear}) {
            for (const GainingRange& range : *ranges) {
                const auto first = static_cast<double>(range.first);
                const auto last = static_cast<double>(range.last);
                panel.strips.push_back({first, last, lane, series.style.ink, ranges == &likely});
                m_scene.records.push_back(
                    {.kind = ranges == &likely ? "gaining-range" : "clearly-gaining-range",
                     .series = series.name,
                     .device = series.curve.device->id,
                     .source = "estimate",
                     .low = first,
                     .high = last});
            }
        }
        const auto where = [&](const std::vector<GainingRange>& ranges) {
            return describeGains(ranges, m_dimension, series.samples.front().value,
                                 series.samples.back().value);
        };
        const std::string verdict =
            clear == likely ? "pays " + where(likely)
            : clear.empty()
                ? fmt::format("may pay {}, but it is too close to call", where(likely))
                : fmt::format("pays clearly {}, and probably {}", where(clear), where(likely));
        const Workload variant = byAnyProvider(series.cases.variant);
        std::string finding =
            fmt::format("By the estimate, {} on {} {}{}.", variantLabel(variant),
                        shortName(*series.curve.device), verdict,
                        series.samples.back().estimate.borrowed ? " (borrowed)" : "");
        if (std::ranges::find(m_scene.findings, finding) == m_scene.findings.end())
            m_scene.findings.push_back(std::move(finding));
    }

    void noteContradictions(const SweepSeries& series, const std::vector<GainingRange>& gaining) {
        Names places;
        for (const CaseRows* cases : {&series.cases.rows, &series.cases.importedRows}) {
            for (const auto& entry : *cases) {
                const auto sample = series.curve.measured(m_rows, entry.first, entry.second);
                if (!sample || !sample->speedup || sample->speedup->verdict == Verdict::TooClose)
                    continue;
                const auto covers = [&](const GainingRange& range) {
                    return range.first <= entry.first && entry.first <= range.last;
                };
                if (std::ranges::any_of(gaining, covers) !=
                    (sample->speedup->verdict == Verdict::Faster))
                    places.push_back(fmt::format("{} at {} = {}",
                                                 formatRatio(sample->speedup->value), m_dimension,
                                                 formatCount(static_cast<double>(entry.first))));
            }
        }
        if (!places.empty())
            m_scene.findings.push_back(fmt::format(
                "Measurements disagree: {} was measured at {}{}.", series.name, places.front(),
                places.size() > 1
                    ? ", and contradicts the estimate at " + countOf(places.size() - 1, "more size")
                    : ""));
    }

    std::string readingText(double value, const SweepSeries& series) const {
        if (m_metric == SweepMetric::Rate)
            return formatQuantity(value, m_product ? rateUnit(series.cases.variant) : "B/s");
        return m_metric == SweepMetric::Time ? formatSeconds(value) : formatRatio(value);
    }

    std::function<std::optional<Probe>(Xy)>
    probeOf(const std::vector<const SweepSeries*>& shown) const {
        std::map<double, Probe> byValue;
        for (const SweepSeries* series : shown) {
            for (const SweepSample& sample : series->samples) {
                const Reading reading = *readingOf(sample, m_metric);
                const auto x = static_cast<double>(sample.value);
                Probe& probe = byValue[x];
                if (probe.lines.empty())
                    probe = {{fmt::format("Estimates at {} = {}", m_dimension, formatCount(x))},
                             Xy{x, reading.value}};
                probe.lines.push_back(series->name + ": " + readingText(reading.value, *series));
                if (reading.low < reading.high)
                    probe.lines.back() +=
                        fmt::format(" ({} to {})", readingText(reading.low, *series),
                                    readingText(reading.high, *series));
            }
        }
        return [byValue = std::move(byValue)](Xy at) {
            return std::ranges::min_element(
                       byValue, {},
                       [&](const auto& entry) { return std::abs(std::log(entry.first / at.x)); })
                ->second;
        };
    }

    // On a linear axis, a stray point far above the rest would flatten them.
    void includePoints() {
        std::ranges::sort(m_pointHeights);
        const double usual = m_pointHeights.empty() ? 0 : m_pointHeights[m_pointHeights.size() / 2];
        const double limit =
            m_metric == SweepMetric::Speedup ? 3 * std::max(m_y.high, usual) : farAbove;
        for (const double height : m_pointHeights)
            m_y.include(height <= limit ? height : usual);
        if (const auto above =
                m_pointHeights.end() - std::ranges::upper_bound(m_pointHeights, limit))
            m_scene.findings.insert(m_scene.findings.begin(),
                                    fmt::format("Above the plot: {}, up to {}.",
                                                countOf(above, "point"),
                                                formatRatio(m_pointHeights.back())));
    }

    void describe() {
        const Workload& shape = m_subject.lead().workload;
        std::set<std::string> baselines;
        for (const SweepSeries& series : m_series)
            baselines.insert(m_spec.analysis.baselineOn(*series.curve.device).name);
        const std::string against =
            "Speed-up over " + joinText({baselines.begin(), baselines.end()}, " or ");
        m_scene.x = dimensionAxis(shape, m_dimension, {m_x.low / 1.2, m_x.high * 1.2});
        const double top = std::max(m_y.high, 1.2) * 1.06;
        if (m_metric == SweepMetric::Speedup) // points near zero need room above the strips
            m_scene.y = {against,
                         "speedup",
                         Scale::Linear,
                         TickUnit::Ratio,
                         1,
                         m_y.low < 0.07 * top ? -0.07 * top : 0,
                         top};
        else if (m_metric == SweepMetric::Time)
            m_scene.y = logAxis("Time", "seconds", m_y, TickUnit::Seconds);
        else
            m_scene.y = m_product ? rateAxis("Throughput", "FLOP/s", "flops_per_second", m_y)
                                  : rateAxis("Bandwidth", "B/s", "bytes_per_second", m_y);
        const char* quantity = m_metric == SweepMetric::Speedup ? "Speed-up"
                               : m_metric == SweepMetric::Time  ? "Time"
                                                                : "Rate";
        m_scene.title = fmt::format("{} of {} against {}", quantity, m_subject.name(), m_dimension);
        if (m_subject.isModel())
            m_scene.subtitle += m_subject.howLayersCount();
        else if (!shape.name.empty())
            m_scene.subtitle += shapeWords(shape, {m_dimension});
        m_scene.legend.push_back(
            m_series.front().samples.front().estimate.hasInterval()
                ? LegendEntry{"estimate, 80% interval", Swatch::Band, {Ink::Muted}}
                : LegendEntry{"estimate", Swatch::Line, {Ink::Muted}});
        if (m_metric == SweepMetric::Speedup)
            m_scene.legend.push_back(
                {"where it pays; pale if too close to call", Swatch::Strip, {Ink::Muted}});
        else
            m_scene.legend.push_back({"bound", Swatch::Line, {Ink::Muted}, Dash::Dotted});
        explainMarkers(m_scene);
        if (const auto note = basisNote(m_bases))
            m_scene.notes.push_back(*note);
    }

    const std::vector<Row>& m_rows;
    const FigureSpec& m_spec;
    const Subject& m_subject;
    std::string m_dimension;
    bool m_product;
    SweepMetric m_metric;
    std::vector<SweepSeries> m_series;
    std::set<Basis> m_bases;
    Extent m_x;
    Extent m_y;
    std::vector<double> m_pointHeights;
    Scene m_scene;
};

} // namespace

Scene sweepScene(const std::vector<Row>& rows, const FigureSpec& spec) {
    const std::optional<Subject> subject = subjectOf(rows, spec);
    if (!subject || subject->lead().dimension.empty())
        return emptyScene(
            "Add or select a GEMM, a convolution or an observer to see how it behaves "
            "as one of its dimensions grows.");
    return SweepDrawing(rows, spec, *subject).build();
}

} // namespace rafter
