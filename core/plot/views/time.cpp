#include "core/advice/advice.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/read/measurements.h"
#include "core/plot/views/axes.h"
#include "core/plot/views/row_text.h"
#include "core/plot/views/time_tree.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

constexpr std::size_t mostIcicles = 4;
constexpr std::size_t namedLayerCount = 3;

// The steps that the filter leaves a row of, at one number of tokens. Of many, each device's first.
std::vector<const TimedStep*> stepsToShow(const std::vector<Row>& rows, const FigureSpec& spec,
                                          Names& notes) {
    std::optional<std::int64_t> tokens = spec.index->tokensOf(spec.filter);
    std::vector<const TimedStep*> steps;
    for (const TimedStep& step : spec.index->steps()) {
        const auto isShown = [&](std::size_t row) { return !spec.dims(row); };
        if (step.seconds == 0 || std::ranges::none_of(step.rows, isShown) ||
            (step.tokens > 0 && step.tokens != tokens.value_or(step.tokens)))
            continue;
        if (step.tokens > 0)
            tokens = step.tokens;
        steps.push_back(&step);
    }
    const std::size_t count = steps.size();
    std::set<std::pair<std::string, std::int64_t>> seen;
    if (count >= mostIcicles)
        std::erase_if(steps, [&](const TimedStep* step) {
            const Row& row = rows[step->rows.front()];
            return !seen.emplace(facetValueOf(row, Facet::Device),
                                 step->isProfile ? row.run->id : 0)
                        .second;
        });
    steps.resize(std::min(steps.size(), mostIcicles));
    if (steps.size() < count)
        notes.push_back(fmt::format("These are {} of {}. Filter to see others.", steps.size(),
                                    countOf(count, "step")));
    return steps;
}

std::string placeOfStep(const TimedStep& step, const Row& first) {
    Names parts;
    addOnce(parts, first.device ? shortName(*first.device) : "");
    addOnce(parts, step.isProfile ? facetText(first, Facet::Run) : variantLabel(first.workload));
    addOnce(parts,
            step.isProfile || !first.workload.provider.empty() ? "" : first.distinctProvider());
    addOnce(parts, step.setting);
    return joinText(parts, ", ");
}

std::string icicleTitle(const TimedStep& step, const Row& first, double seconds) {
    const bool isTimed = step.source == TimeSource::Measured || step.source == TimeSource::Imported;
    return fmt::format("{}: {}{} {}", placeOfStep(step, first),
                       step.source == TimeSource::Bound ? "at least " : "", formatSeconds(seconds),
                       isTimed                               ? nameOf(step.source)
                       : step.source == TimeSource::Estimate ? "estimated"
                                                             : "by the bounds");
}

// Lays a tree out, with the step from 0 to 100 along x and a level to each unit down y.
class Icicle {
public:
    Icicle(Scene& scene, const TimedStep& step, const std::vector<Row>& rows,
           const FigureSpec& spec)
        : m_scene(scene), m_step(step), m_rows(rows), m_spec(spec), m_root(timeTreeOf(step, rows)),
          m_first(rows[step.rows.front()]) {}

    int draw() {
        m_scene.panels.push_back({icicleTitle(m_step, m_first, m_root.seconds)});
        add(m_root, 0, 0);
        m_scene.panels.back().probe = [bars = m_scene.panels.back().bars,
                                       probes =
                                           std::move(m_probes)](Xy at) -> std::optional<Probe> {
            const auto found = std::ranges::find_if(bars, [&](const Bar& bar) {
                return at.x >= bar.low.x && at.x < bar.high.x && at.y >= bar.low.y &&
                       at.y < bar.high.y;
            });
            return found == bars.end() ? std::nullopt : std::optional(probes[found - bars.begin()]);
        };
        return m_root.depth();
    }

private:
    void add(const TimePart& part, double left, int level) {
        const double share = part.seconds / m_root.seconds;
        const double right = left + 100 * share;
        const bool isTimed = m_step.source <= TimeSource::Imported;
        // Block 3 of layer2, beside its share, would read as one number.
        const bool isNumber = part.label.find_first_not_of("0123456789") == std::string::npos;
        m_scene.panels.back().bars.push_back({.low = {left, -level - 0.5},
                                              .high = {right, -level + 0.5},
                                              .ink = part.ink,
                                              .hollow = !isTimed || part.ink == Ink::Slate,
                                              .label = isNumber ? part.name : part.label,
                                              .figure = fmt::format("{:.0f}%", 100 * share),
                                              .dimmed = part.row && m_spec.dims(*part.row),
                                              .row = part.isStage ? std::nullopt : part.row});
        m_probes.push_back(probeOf(part, left, right));
        m_scene.records.push_back({.kind = part.isStage ? "stage"
                                           : part.row   ? "layer"
                                                        : "block",
                                   .series = m_scene.panels.back().title,
                                   .name = part.name,
                                   .device = facetValueOf(m_first, Facet::Device),
                                   .source = nameOf(m_step.source),
                                   .x = 100 * share,
                                   .y = level,
                                   .value = part.seconds,
                                   .low = left,
                                   .high = right});
        for (const TimePart& child : part.children) {
            add(child, left, level + 1);
            left += 100 * child.seconds / m_root.seconds;
        }
    }

    Probe probeOf(const TimePart& part, double left, double right) const {
        Probe probe{
            .lines = {elided(part.name, 120),
                      fmt::format("{}, {} of {}", formatSeconds(part.seconds),
                                  formatPercent(part.seconds / m_root.seconds), m_root.name)},
            .row = part.row};
        if (part.row) {
            const Workload& workload = m_rows[*part.row].workload;
            probe.lines.push_back(
                fmt::format("{} of {}", countOf(workload.count, "call"), caseKey(workload)));
        } else if (!part.children.empty()) {
            probe.xRange = {left, right};
            probe.lines.emplace_back("Click to fill the width with it");
        }
        return probe;
    }

    Scene& m_scene;
    const TimedStep& m_step;
    const std::vector<Row>& m_rows;
    const FigureSpec& m_spec;
    TimePart m_root;
    const Row& m_first;
    std::vector<Probe> m_probes; // one for each bar
};

// By name, with their shares.
std::vector<std::pair<std::string, double>> longestLayers(const TimedStep& step,
                                                          const std::vector<Row>& rows) {
    std::vector<std::pair<std::string, double>> layers;
    layers.reserve(step.rows.size());
    for (const std::size_t row : step.rows)
        layers.emplace_back(labelOf(rows[row].workload), step.secondsOf(rows[row]) / step.seconds);
    std::ranges::stable_sort(layers, std::greater(), &std::pair<std::string, double>::second);
    layers.resize(std::min(layers.size(), namedLayerCount));
    return layers;
}

// One sentence for each set of steps that have the same longest layers.
Names describeLongestLayers(const std::vector<const TimedStep*>& steps,
                            const std::vector<Row>& rows) {
    struct Alike {
        Names names; // as in the first of them
        std::map<std::string, Extent> percents;
        Names places;
    };
    std::vector<Alike> sets;
    for (const TimedStep* step : steps) {
        const auto layers = longestLayers(*step, rows);
        auto set = std::ranges::find_if(sets, [&](const Alike& one) {
            return std::ranges::all_of(
                layers, [&](const auto& layer) { return one.percents.contains(layer.first); });
        });
        if (set == sets.end())
            set = sets.emplace(set);
        for (const auto& [name, share] : layers) {
            addOnce(set->names, name);
            set->percents[name].include(std::round(100 * share));
        }
        set->places.push_back(placeOfStep(*step, rows[step->rows.front()]));
    }
    Names sentences;
    for (const Alike& set : sets) {
        Names layers;
        for (const std::string& name : set.names) {
            const Extent& percent = set.percents.at(name);
            layers.push_back(
                fmt::format("{} ({}{}%)", elided(name, 48), percent.low,
                            percent.high > percent.low ? fmt::format("–{}", percent.high) : ""));
        }
        sentences.push_back(
            fmt::format("Of the layers, most time goes to {}{}.", joinedWithAnd(layers),
                        sets.size() > 1 ? " in " + joinText(set.places, " and ") : ""));
    }
    return sentences;
}

std::string largestLoss(const TimedStep& step, const std::vector<Row>& rows) {
    for (const TimeLost& lost : rankByTimeLost(rows)) {
        const Row& row = rows[lost.rowIndex];
        if (lost.seconds > 0 && row.run->id == rows[step.rows.front()].run->id)
            return fmt::format("{} loses most time: {} more than {} in {}.",
                               elided(labelOf(row.workload), 60), formatSeconds(lost.seconds),
                               row.referenceMeasured ? "Rafter measured" : "estimated",
                               countOf(row.workload.count, "call"));
    }
    return {};
}

void describeSteps(Scene& scene, const std::vector<const TimedStep*>& steps,
                   const std::vector<Row>& rows) {
    Names sentences;
    std::vector<std::size_t> shown;
    for (const TimedStep* step : steps) {
        const Row& first = rows[step->rows.front()];
        const bool isTraced = step->isProfile && first.run->step;
        addOnce(sentences, isTraced ? describeStep(*first.run->step).front() : "");
        addOnce(sentences, step->isProfile ? largestLoss(*step, rows) : "");
        if (isTraced && first.run->step->overlapSeconds > 0.005 * first.run->step->spanSeconds)
            addOnce(scene.notes, "Kernels that ran at the same time are drawn one after another.");
        const auto timeless = std::ranges::count_if(
            step->rows, [&](std::size_t row) { return step->secondsOf(rows[row]) == 0; });
        if (timeless > 0)
            addOnce(scene.notes,
                    fmt::format("Left out, having no time: {}.", countOf(timeless, "layer")));
        if (step->tokens > 0)
            scene.title = "Where the time goes at " + countOf(step->tokens, "token");
        shown.insert(shown.end(), step->rows.begin(), step->rows.end());
    }
    // What a trace's account says comes before its layers, and they before what they lose.
    const Names longest = describeLongestLayers(steps, rows);
    const Row& lead = rows[steps.front()->rows.front()];
    sentences.insert(steps.front()->isProfile && lead.run->step ? sentences.end()
                                                                : sentences.begin(),
                     longest.begin(), longest.end());
    scene.subtitle = sentences.front();
    scene.findings.assign(sentences.begin() + 1, sentences.end());
    std::ranges::move(provenanceNotes(rows, shown), std::back_inserter(scene.notes));
}

} // namespace

Scene timeScene(const std::vector<Row>& rows, const FigureSpec& spec) {
    Scene scene{.title = "Where the time goes", .stacksPanels = true};
    const std::vector<const TimedStep*> steps = stepsToShow(rows, spec, scene.notes);
    if (steps.empty())
        return emptyScene("Add a model, a suite such as resnet50, or a profiler's trace, to see "
                          "where the time of one step goes.");
    int depth = 0;
    for (const TimedStep* step : steps)
        depth = std::max(depth, Icicle(scene, *step, rows, spec).draw());
    describeSteps(scene, steps, rows);
    scene.x = {"Share of the time (%)", "percent", Scale::Linear, TickUnit::Plain, 1, 0, 100};
    scene.y = {.field = "level", .scale = Scale::Category, .low = 0.5 - depth, .high = 0.5};
    return scene;
}

} // namespace rafter
