#include "core/analysis/sweep.h"
#include "core/base/units.h"
#include "core/plot/scene.h"
#include "core/plot/views/row_text.h"
#include "core/plot/views/series.h"
#include "core/plot/views/subject.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

constexpr double barHalfHeight = 0.25;
constexpr std::size_t mostStackedBars = 24;

enum class TimeSource { Measured, Estimate, Bound };

// The stages of one way to run the subject on one device.
struct StackedBar {
    std::string label;
    std::shared_ptr<const Device> device;
    TimeSource source = TimeSource::Measured;
    std::vector<std::pair<std::string, double>> stages;
    double seconds = 0; // all stages together, which for a measurement is not their sum
    double boundSeconds = 0;
    bool baseline = false;
    Basis basis;
    std::optional<std::size_t> row;
    std::vector<std::shared_ptr<const RunInfo>> runs; // of each layer, if measured

    void addStage(std::string name, double stageSeconds) {
        // The casts of all three passes count as one stage.
        name = stepOfStage(name);
        const auto known = std::ranges::find(stages, name, &std::pair<std::string, double>::first);
        (known == stages.end() ? stages.emplace_back(name, 0) : *known).second += stageSeconds;
    }

    void addRow(const Row& layer, double weight) {
        boundSeconds += layer.bound ? weight * layer.bound->seconds : 0;
        if (source == TimeSource::Measured) {
            seconds += weight * *layer.measuredSeconds();
            runs.push_back(layer.run);
            for (const StageTime& stage : layer.result->stages)
                addStage(stage.name, weight * stage.seconds);
            if (layer.result->stages.empty())
                addStage(layer.stages.size() == 1 ? layer.stages.front().name : "all stages",
                         weight * *layer.measuredSeconds());
            return;
        }
        const bool estimated = source == TimeSource::Estimate;
        const auto& times = estimated ? layer.estimate->stageSeconds : layer.bound->stageSeconds;
        seconds += weight * (estimated ? layer.estimate->seconds : layer.bound->seconds);
        basis = estimated ? layer.estimate->basis : Basis();
        for (std::size_t index = 0; index < std::min(times.size(), layer.stages.size()); ++index)
            addStage(layer.stages[index].name, weight * times[index]);
    }
};

const char* sourceName(TimeSource source) {
    return source == TimeSource::Measured   ? "measured"
           : source == TimeSource::Estimate ? "estimate"
                                            : "bound";
}

// Measured only if every layer is, since a sum must not mix the three kinds of time.
std::optional<StackedBar> stackOf(const Subject& subject, const SubjectCases& cases,
                                  const std::vector<Row>& rows,
                                  const std::shared_ptr<const Device>& device,
                                  const FigureSpec& spec) {
    const std::int64_t value = subject.values.back();
    const auto known = cases.rows.find(value);
    StackedBar bar{.label = variantLabel(cases.variant), .device = device};
    std::vector<Row> layers;
    for (std::size_t index = 0; index < subject.layers.size(); ++index) {
        const SubjectLayer& layer = subject.layers[index];
        std::optional<Workload> workload = withVariantOf(layer.workload, cases.variant);
        if (subject.isModel())
            workload = withDimension(*workload, layer.dimension, value * layer.factor);
        if (known != cases.rows.end() && known->second.contains(index)) {
            layers.push_back(rows[known->second.at(index)]);
            bar.row = subject.isModel() ? std::nullopt : std::optional(known->second.at(index));
        } else if (workload) {
            layers.push_back(predictRow(*workload, device, spec.analysis));
        }
    }
    const auto all = [&](auto has) { return std::ranges::all_of(layers, has); };
    if (layers.size() < subject.layers.size() || !all(hasPlottableTime))
        return std::nullopt;
    if (all([](const Row& row) { return row.measuredSeconds().has_value(); }))
        bar.source = TimeSource::Measured;
    else if (all([](const Row& row) { return row.estimate.has_value(); }))
        bar.source = TimeSource::Estimate;
    else if (all([](const Row& row) { return row.bound.has_value(); }))
        bar.source = TimeSource::Bound;
    else
        return std::nullopt;
    for (std::size_t index = 0; index < layers.size(); ++index)
        bar.addRow(layers[index], subject.weightOf(subject.layers[index]));
    // Among several providers, no one bar is the baseline of all the others.
    const Row& first = layers.front();
    bar.baseline = first.distinctProvider().empty() &&
                   first.workload == baselineOf(first.workload, first.baseline());
    return bar;
}

// The rows' own ways to run the subject. With nothing to compare, every recipe joins them.
std::vector<SubjectCases> stackedVariants(const Subject& subject, const std::vector<Row>& rows,
                                          const Device& device, const FigureSpec& spec) {
    std::vector<SubjectCases> all = casesOf(subject, rows, device);
    const Workload& shape = subject.lead().workload;
    if (!shape.isProduct())
        return all;
    const Recipe& baseline = spec.analysis.baselineOn(device);
    const bool alone = std::ranges::all_of(
        all, [&](const SubjectCases& one) { return variantLabel(one.variant) == baseline.name; });
    for (const Recipe& recipe : allRecipes()) {
        const bool wanted = recipe == baseline || (alone && recipe.isQuantized());
        const auto isIt = [&](const SubjectCases& one) { return one.variant.recipe == recipe; };
        if (wanted && std::ranges::none_of(all, isIt))
            all.insert(recipe == baseline ? all.begin() : all.end(), {withRecipe(shape, recipe)});
    }
    return all;
}

Ink stageInk(const std::string& name, const std::vector<LegendEntry>& legend) {
    static const std::map<std::string, Ink> usual{
        {"gemm", Ink::Blue},          {"conv", Ink::Blue},        {"observe", Ink::Blue},
        {"dgrad", Ink::Sky},          {"wgrad", Ink::Indigo},     {"amax", Ink::Amber},
        {"quantize", Ink::Vermilion}, {"dequantize", Ink::Green}, {"bias", Ink::Pink},
        {"relu", Ink::Olive},         {"requantize", Ink::Wine},  {"all stages", Ink::Slate}};
    if (const auto key = std::ranges::find(legend, name, &LegendEntry::text); key != legend.end())
        return key->style.ink;
    const auto isTaken = [&](Ink ink) {
        return std::ranges::any_of(legend, [&](const auto& key) { return key.style.ink == ink; });
    };
    Ink ink = usual.contains(name) ? usual.at(name) : Ink::Sky;
    for (std::size_t step = 0; step < seriesInkCount && isTaken(ink); ++step)
        ink = nthInk(static_cast<std::size_t>(Ink::Sky) + step);
    return ink;
}

std::string barSummary(const StackedBar& bar, const std::vector<StackedBar>& bars) {
    const auto baseline = std::ranges::find_if(bars, [&](const StackedBar& other) {
        return other.baseline && other.device == bar.device && other.source == bar.source &&
               std::ranges::equal(other.runs, bar.runs, [](const auto& one, const auto& another) {
                   return areComparable(*one, *another);
               });
    });
    return formatSeconds(bar.seconds) + (baseline == bars.end() || bar.baseline
                                             ? ""
                                             : ", " + formatRatio(baseline->seconds / bar.seconds));
}

// Returns the bar's right end.
double drawStack(Scene& scene, const StackedBar& bar, const std::string& summary, Probe& probe) {
    Panel& panel = scene.panels.front();
    const double y = -static_cast<double>(scene.y.categories.size() - 1);
    probe = {.lines = {fmt::format("{} on {}", bar.label, shortName(*bar.device)),
                       fmt::format("{}: {}", sourceName(bar.source), summary)},
             .row = bar.row};
    double end = 0;
    for (const auto& [name, seconds] : bar.stages) {
        const Ink ink = stageInk(name, scene.legend);
        if (std::ranges::find(scene.legend, name, &LegendEntry::text) == scene.legend.end())
            scene.legend.push_back({name, Swatch::Box, {ink}});
        panel.bars.push_back({{end, y - barHalfHeight},
                              {end + seconds, y + barHalfHeight},
                              ink,
                              bar.source != TimeSource::Measured,
                              name});
        scene.records.push_back(
            {"stage", bar.label, name, bar.device->id, sourceName(bar.source), seconds});
        probe.lines.push_back(fmt::format("{}: {}", name, formatSeconds(seconds)));
        end += seconds;
    }
    scene.records.push_back(
        {"total", bar.label, "", bar.device->id, sourceName(bar.source), bar.seconds});
    if (bar.boundSeconds > 0 && bar.source != TimeSource::Bound) {
        const double below = y - barHalfHeight - 0.07;
        panel.curves.push_back({{{0, below}, {bar.boundSeconds, below}}, Ink::Text, 1.8});
        probe.lines.push_back("bound: " + formatSeconds(bar.boundSeconds));
        scene.records.push_back(
            {"total", bar.label, "", bar.device->id, "bound", bar.boundSeconds});
    }
    panel.annotations.push_back({{end, y}, summary, Ink::Text, Anchor::TextToRight});
    return std::max(end, bar.boundSeconds);
}

void explainStacks(Scene& scene, const std::vector<StackedBar>& bars) {
    std::set<TimeSource> sources;
    std::set<Basis> bases;
    bool stagesAlone = false;
    for (const StackedBar& bar : bars) {
        sources.insert(bar.source);
        bases.insert(bar.basis);
        stagesAlone = stagesAlone || (bar.source == TimeSource::Measured && bar.stages.size() > 1);
    }
    for (LegendEntry& stage : scene.legend)
        stage.style.hollow = !sources.contains(TimeSource::Measured);
    for (const TimeSource source : sources) {
        const bool pale = source != TimeSource::Measured;
        scene.legend.push_back({fmt::format("{}: {}", pale ? "pale" : "solid", sourceName(source)),
                                Swatch::Box,
                                {.ink = Ink::Muted, .hollow = pale}});
    }
    if (!scene.panels.front().curves.empty())
        scene.legend.push_back({"bound", Swatch::Line, {Ink::Text}});
    if (stagesAlone)
        scene.notes.emplace_back("Measured stages were timed alone; the figure beside a bar is "
                                 "the time of all together, and its speed-up over the baseline.");
    if (const auto note = basisNote(bases))
        scene.notes.push_back(*note);
}

} // namespace

Scene breakdownScene(const std::vector<Row>& rows, const FigureSpec& spec) {
    const std::optional<Subject> subject = subjectOf(rows, spec);
    const auto devices = devicesOf(rows, spec.devices);
    std::vector<StackedBar> bars;
    for (std::size_t index = 0; subject && index < devices.size(); ++index) {
        for (const SubjectCases& cases : stackedVariants(*subject, rows, *devices[index], spec)) {
            if (auto bar = stackOf(*subject, cases, rows, devices[index], spec))
                bars.push_back(std::move(*bar));
        }
    }
    if (bars.empty())
        return emptyScene("Add or select a workload, and pick a device or measure it, to see where "
                          "each recipe spends its time.");

    const SubjectLayer& lead = subject->lead();
    Scene scene{.panels = {{}}};
    if (bars.size() > mostStackedBars)
        scene.notes.push_back(
            fmt::format("Only the first {} of {} bars are shown.", mostStackedBars, bars.size()));
    bars.resize(std::min(bars.size(), mostStackedBars));
    scene.title = "Time by stage of " + (subject->isModel() || !lead.workload.name.empty()
                                             ? subject->name()
                                             : shapeWords(lead.workload));
    scene.subtitle = devices.size() == 1 ? "On " + fullName(*devices.front()) + ". " : "";
    if (subject->isModel())
        scene.subtitle +=
            fmt::format("At {} = {}, each layer as often as the model runs it.", lead.dimension,
                        formatCount(static_cast<double>(subject->values.back())));
    else if (!lead.workload.name.empty())
        scene.subtitle += shapeWords(lead.workload);

    std::vector<Probe> probes(bars.size());
    double longest = 0;
    for (std::size_t index = 0; index < bars.size(); ++index) {
        const StackedBar& bar = bars[index];
        scene.y.categories.push_back((devices.size() > 1 ? shortName(*bar.device) + " " : "") +
                                     bar.label);
        longest = std::max(longest, drawStack(scene, bar, barSummary(bar, bars), probes[index]));
    }
    explainStacks(scene, bars);
    scene.panels.front().probe = [probes = std::move(probes)](Xy at) -> std::optional<Probe> {
        const double slot = std::round(-at.y);
        if (slot < 0 || slot >= static_cast<double>(probes.size()))
            return std::nullopt;
        return probes[static_cast<std::size_t>(slot)];
    };
    const double spare = std::max(0.0, 3 - static_cast<double>(bars.size())) / 2;
    scene.x = {"Time", "seconds", Scale::Linear, TickUnit::Seconds, 1, 0, longest * 1.24};
    scene.y.field = "y";
    scene.y.scale = Scale::Category;
    scene.y.low = 0.4 - static_cast<double>(bars.size()) - spare;
    scene.y.high = 0.6 + spare;
    return scene;
}

} // namespace rafter
