#include "core/base/units.h"
#include "core/plot/scene.h"
#include "core/plot/views/breakdown_bars.h"
#include "core/plot/views/row_text.h"
#include "core/plot/views/series.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

constexpr double barHalfHeight = 0.25;
constexpr std::size_t mostStackedBars = 24;

Ink inkOfStage(const std::string& name, const std::vector<LegendEntry>& legend) {
    std::vector<Ink> taken;
    for (const LegendEntry& key : legend) {
        if (key.text == name)
            return key.style.ink;
        taken.push_back(key.style.ink);
    }
    return stageInk(name, taken);
}

// A model's product is cut into its longest layers, and what is left keeps the stage's name.
void drawStage(Panel& panel, Bar whole, const StackedBar& bar, double stretch) {
    constexpr double leastShare = 0.02;
    auto layers = bar.layersOfStage.at(whole.label);
    std::ranges::stable_sort(layers, std::greater(), &std::pair<std::string, double>::second);
    for (const auto& [name, seconds] : layers) {
        if (layers.size() < 2 || seconds * stretch < leastShare * bar.seconds)
            break;
        Bar part = whole;
        const std::size_t lastPart = name.rfind('.') + 1; // of "mlp.up_proj", but not of "fc.1"
        part.label = name.size() > 14 && name.size() > lastPart + 4 ? name.substr(lastPart) : name;
        whole.label = "other layers";
        whole.low.x = part.high.x = part.low.x + seconds * stretch;
        panel.bars.push_back(std::move(part));
    }
    panel.bars.push_back(std::move(whole));
}

std::string barSummary(const StackedBar& bar) {
    if (bar.disturbed)
        return formatSeconds(bar.seconds) + ", " + nameOf(Quality::Disturbed);
    return formatSeconds(bar.seconds) +
           (bar.speedup && !bar.speedup->ofBaseline ? ", " + speedupText(*bar.speedup) : "");
}

// Returns the bar's right end.
double drawStack(Scene& scene, const StackedBar& bar, const std::string& summary, Probe& probe) {
    Panel& panel = scene.panels.front();
    const double y = -static_cast<double>(scene.y.categories.size() - 1);
    probe = {.lines = {fmt::format("{} on {}", bar.label, shortName(*bar.device)),
                       fmt::format("{}: {}", nameOf(bar.source), summary)},
             .row = bar.row};
    // Stages that were timed alone need not add up to the time of all together, which is the bar's.
    double sum = 0;
    for (const auto& [name, seconds] : bar.stages)
        sum += seconds;
    const double stretch = sum > 0 ? bar.seconds / sum : 1;
    double end = 0;
    for (const auto& [name, seconds] : bar.stages) {
        const Ink ink = inkOfStage(name, scene.legend);
        if (std::ranges::find(scene.legend, name, &LegendEntry::text) == scene.legend.end())
            scene.legend.push_back({name, Swatch::Box, {ink}});
        drawStage(panel,
                  {{end, y - barHalfHeight},
                   {end + seconds * stretch, y + barHalfHeight},
                   bar.disturbed ? Ink::Slate : ink,
                   !bar.isTimed() || bar.disturbed,
                   name},
                  bar, stretch);
        scene.records.push_back(
            {"stage", bar.label, name, bar.device->id, nameOf(bar.source), seconds});
        scene.records.back().disturbed = bar.disturbed;
        probe.lines.push_back(fmt::format("{}: {}", name, formatSeconds(seconds)));
        end += seconds * stretch;
    }
    PlottedRecord& total = scene.records.emplace_back(
        PlottedRecord{"total", bar.label, "", bar.device->id, nameOf(bar.source), bar.seconds});
    total.disturbed = bar.disturbed;
    if (bar.speedup) {
        total.value = bar.speedup->value;
        total.low = bar.speedup->low;
        total.high = bar.speedup->high;
    }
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
        stagesAlone = stagesAlone || (bar.isTimed() && bar.stages.size() > 1);
    }
    for (LegendEntry& stage : scene.legend)
        stage.style.hollow = std::ranges::none_of(bars, &StackedBar::isTimed);
    for (const TimeSource source : sources) {
        const bool pale = source == TimeSource::Estimate || source == TimeSource::Bound;
        scene.legend.push_back({fmt::format("{}: {}", pale ? "pale" : "solid", nameOf(source)),
                                Swatch::Box,
                                {.ink = Ink::Muted, .hollow = pale}});
    }
    if (std::ranges::any_of(bars, &StackedBar::disturbed))
        scene.legend.push_back(
            {"grey: disturbed", Swatch::Box, {.ink = Ink::Slate, .hollow = true}});
    if (!scene.panels.front().curves.empty())
        scene.legend.push_back({"bound", Swatch::Line, {Ink::Text}});
    if (stagesAlone)
        scene.notes.emplace_back("A bar is as long as all its stages took together. They divide it "
                                 "by the times that they took alone.");
    if (const auto note = basisNote(bases))
        scene.notes.push_back(*note);
}

} // namespace

Scene breakdownScene(const std::vector<Row>& rows, const FigureSpec& spec) {
    const std::optional<Subject> subject = subjectOf(rows, spec);
    const auto devices = devicesOf(rows, spec.devices);
    std::vector<StackedBar> bars;
    for (std::size_t index = 0; subject && index < devices.size(); ++index)
        std::ranges::move(barsOf(*subject, rows, devices[index], spec), std::back_inserter(bars));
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
        scene.subtitle += fmt::format("At {} = {}. {}", lead.dimension,
                                      formatCount(static_cast<double>(subject->values.back())),
                                      subject->howLayersCount());
    else if (!lead.workload.name.empty())
        scene.subtitle += shapeWords(lead.workload);

    std::vector<Probe> probes(bars.size());
    const bool mixesSources =
        std::ranges::count(bars, bars.front().source, &StackedBar::source) < std::ssize(bars);
    double longest = 0;
    for (std::size_t index = 0; index < bars.size(); ++index) {
        const StackedBar& bar = bars[index];
        scene.y.categories.push_back((devices.size() > 1 ? shortName(*bar.device) + " " : "") +
                                     bar.label + (mixesSources ? ", " + nameOf(bar.source) : ""));
        longest = std::max(longest, drawStack(scene, bar, barSummary(bar), probes[index]));
    }
    explainStacks(scene, bars);
    scene.panels.front().probe = [probes = std::move(probes)](Xy at) -> std::optional<Probe> {
        const double slot = std::round(-at.y);
        if (slot < 0 || slot >= static_cast<double>(probes.size()))
            return std::nullopt;
        return probes[static_cast<std::size_t>(slot)];
    };
    const double spare = std::max(0.0, 3 - static_cast<double>(bars.size())) / 2;
    scene.x = {"Time", "seconds", Scale::Linear, TickUnit::Seconds, 1, 0, longest * 1.3};
    scene.y.field = "y";
    scene.y.scale = Scale::Category;
    scene.y.low = 0.4 - static_cast<double>(bars.size()) - spare;
    scene.y.high = 0.6 + spare;
    return scene;
}

} // namespace rafter
