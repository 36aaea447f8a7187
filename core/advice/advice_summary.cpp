#include "core/advice/advice_summary.h"

#include "core/advice/advice_parts.h"
#include "core/advice/recommendation.h"
#include "core/advice/whole_model.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

namespace rafter {
namespace {

using Action = Recommendation::Action;

std::string speedupRange(const Choice& choice, std::string_view between) {
    const auto [least, most] = std::ranges::minmax(
        choice.totals, {}, [](const RecipeTotal* total) { return total->speedup.value; });
    Names ends;
    addOnce(ends, formatRatio(least->speedup.value));
    addOnce(ends, formatRatio(most->speedup.value));
    return joinText(ends, between);
}

const std::string& baselineOn(const DeviceAdvice& advice) {
    return advice.layers.front().baseline().row.baseline().name;
}

std::size_t changedLayerCount(const DeviceAdvice& advice) {
    return advice.layers.size() - std::ranges::count_if(advice.layers, &LayerAdvice::leaveAlone);
}

std::string choiceText(const Recommendation& one) {
    return one.choice.recipe() ? one.choice.recipe()->name : "each layer's best recipe";
}

std::string splitAnswer(const Recommendation& one) {
    const RecipeTotal& largest = *std::ranges::max(one.choice.totals, {}, &RecipeTotal::cacheBytes);
    const Device& device = *one.advice->device;
    if (largest.cacheBytes > largest.weightBytes.value())
        return fmt::format("Lower batch or context: the KV cache alone takes {}, and {} has {}.",
                           formatBytes(largest.cacheBytes), device.id,
                           formatBytes(device.memoryBytes));
    return fmt::format("Split the model with tp=N: it takes {} in {}, and {} has {}.",
                       formatBytes(one.choice.largestBytes()), one.choice.totals.front()->label(),
                       device.id, formatBytes(device.memoryBytes));
}

// How a recipe that is chosen only because it fits compares with the baseline.
std::string paceText(const Choice& choice, const std::string& gain) {
    if (!choice.has(Verdict::Slower))
        return "not clearly faster";
    const bool isAlwaysSlower = std::ranges::all_of(choice.totals, [](const RecipeTotal* total) {
        return total->speedup.verdict == Verdict::Slower;
    });
    return fmt::format("slower{} ({})", isAlwaysSlower ? "" : " at some sizes", gain);
}

std::string answerFor(const Recommendation& one) {
    const DeviceAdvice& advice = *one.advice;
    const std::string& device = advice.device->id;
    if (!advice.refusals.empty() && choicesOf(advice).size() <= 2 &&
        (one.action == Action::Stay || one.action == Action::Split))
        return fmt::format("Keep {} or try another recipe. {}", baselineOn(advice),
                           advice.refusals.front());
    const bool measured = std::ranges::all_of(
        one.choice.totals, [](const RecipeTotal* total) { return total->speedup.measured; });
    const std::string gain =
        fmt::format("{} {} as fast as {}", measured ? "a measured" : "an estimated",
                    speedupRange(one.choice, " to "), baselineOn(advice));
    switch (one.action) {
    case Action::Quantize:
        return fmt::format("Use {} on {}: {}.", choiceText(one), device, gain);
    case Action::QuantizeToFit:
        return fmt::format("Use {} on {}: it is {}, but {} does not fit.", choiceText(one), device,
                           paceText(one.choice, gain), baselineOn(advice));
    case Action::Measure:
        return fmt::format("Measure {} on {} before you switch: {} {} is too close to call.",
                           choiceText(one), device, measured ? "a measured" : "an estimated",
                           speedupRange(one.choice, " to "));
    case Action::Stay:
        return fmt::format("Keep {} on {}: no other recipe is known to be clearly faster overall.",
                           baselineOn(advice), device);
    case Action::Split:
        return splitAnswer(one);
    }
    return {};
}

std::string answerWithoutTotals(const DeviceAdvice& advice) {
    if (const std::size_t changed = changedLayerCount(advice); changed > 0)
        return fmt::format("Quantize {} of these {} on {}, each to the recipe in its row.", changed,
                           countOf(advice.layers.size(), "case"), advice.device->id);
    return fmt::format("Keep {} on {}: no other recipe is known to be clearly faster.",
                       baselineOn(advice), advice.device->id);
}

std::string rivalryLine(const std::vector<Recommendation>& ranked) {
    if (ranked.size() < 2 || ranked.front().action == Action::Split)
        return {};
    Names rivals;
    for (const Recommendation& other : std::span(ranked).subspan(1)) {
        if (other.action != Action::Split &&
            other.choice.meanSeconds(&RecipeTotal::lowSeconds) <=
                ranked.front().choice.meanSeconds(&RecipeTotal::highSeconds))
            rivals.push_back(other.advice->device->id);
    }
    if (rivals.empty())
        return fmt::format("{} is clearly the quickest of the devices that hold the model.",
                           ranked.front().advice->device->id);
    return fmt::format("Within the error of these times, {} may be as quick as {}.",
                       joinText(rivals, " or "), ranked.front().advice->device->id);
}

void addDeviceTable(const std::vector<Recommendation>& ranked, AdviceSection& section) {
    const std::vector<const RecipeTotal*>& steps = ranked.front().choice.totals;
    std::vector<std::size_t> shown = {0};
    if (steps.size() > 1)
        shown.push_back(steps.size() - 1);
    section.columns = {nameColumn("device"), {"use"}};
    for (const std::size_t index : shown) {
        const ModelStep& step = steps[index]->step;
        const std::string heading = (step.tokens > 0 ? "tokens=" : "") + stepText(step);
        section.columns.insert(
            section.columns.end(),
            {numberColumn(heading.empty() ? "time" : heading), numberColumn("speed-up")});
    }
    section.columns.insert(section.columns.end(), {droppable(1, numberColumn("memory")),
                                                   droppable(2, numberColumn("worst SQNR"))});
    for (const Recommendation& one : ranked) {
        const bool splits = one.action == Action::Split;
        Names& record = section.records.emplace_back(Names{
            one.advice->device->id, splits ? "does not fit" : one.choice.totals.front()->label()});
        for (const std::size_t index : shown) {
            const RecipeTotal& total = *one.choice.totals[index];
            record.push_back(splits ? "" : formatSeconds(total.seconds));
            record.push_back(splits || total.speedup.ofBaseline ? "" : markedRatio(total.speedup));
        }
        const double bytes = one.choice.largestBytes();
        const std::optional<double> decibels = one.choice.totals.front()->worstSqnrDb;
        record.push_back(bytes > 0 ? formatBytes(bytes) : "");
        record.push_back(decibels ? formatDecibels(*decibels) : "");
    }
}

AdviceSection recipesSection(const std::vector<Recommendation>& ranked) {
    AdviceSection section{"Speed-up of each recipe", {{"recipe"}}};
    std::map<std::size_t, Names> records; // in the order of the recipes
    for (std::size_t device = 0; device < ranked.size(); ++device) {
        section.columns.push_back(numberColumn(ranked[device].advice->device->id));
        const std::vector<Choice> choices = choicesOf(*ranked[device].advice);
        for (const Choice& choice : std::span(choices).subspan(1)) {
            Names& record =
                records[choice.recipe() ? rankOf(*choice.recipe()) : allRecipeVariants().size()];
            record.resize(1 + ranked.size());
            record[0] = choice.totals.front()->label();
            record[1 + device] = choice.fits() ? speedupRange(choice, "–") +
                                                     (choice.has(Verdict::TooClose) ? "?" : "")
                                               : "does not fit";
        }
    }
    for (auto& [order, record] : records)
        section.records.push_back(std::move(record));
    section.lines.emplace_back("Each is relative to its device's baseline, and a ? marks a gain "
                               "that is too close to call.");
    return section;
}

std::string wholeModelLine(const Recommendation& one) {
    const std::vector<const RecipeTotal*>& totals = one.choice.totals;
    if (totals.front()->speedup.ofBaseline || !totals.front()->wholeModelSpeedup ||
        !totals.back()->wholeModelSpeedup)
        return {};
    const bool assumesContext =
        totals.front()->cacheBytes == 0 && totals.front()->step.tokens < usualContext;
    Names gains;
    for (const RecipeTotal* total : {totals.front(), totals.back()})
        addOnce(gains, formatRatio(*total->wholeModelSpeedup) +
                           (totals.size() > 1 ? " at tokens=" + stepText(total->step) : ""));
    const Names& unchecked = one.advice->uncheckedParts;
    return fmt::format(
        "The whole model, with attention, element-wise work and communication, has an estimated "
        "speed-up of "
        "{}{}{}. `rafter serving` gives its latency and memory.",
        joinText(gains, " and "),
        assumesContext ? fmt::format(", in a context of at least {}", usualContext) : "",
        unchecked.empty() ? ""
                          : fmt::format(", but {} is outside what was checked", unchecked.front()));
}

// What must be done, or known, to follow the recommendation.
void addRemarks(const Recommendation& one, Names& lines) {
    const DeviceAdvice& advice = *one.advice;
    const std::optional<Recipe>& recipe = one.choice.recipe();
    Names padded;
    for (const LayerAdvice& layer : advice.layers) {
        const auto own = std::ranges::find(layer.candidates, recipe, [](const Candidate& each) {
            return each.row.workload.recipe;
        });
        const Candidate& used = !recipe                         ? layer.best()
                                : own == layer.candidates.end() ? layer.baseline()
                                                                : *own;
        if (!used.padding.empty())
            addOnce(padded, fmt::format("{} of {}", used.padding,
                                        elided(labelOf(layer.baseline().row.workload), 40)));
    }
    if (!padded.empty())
        lines.push_back(
            fmt::format("The kernels need padding: {}{}.", padded.front(),
                        padded.size() > 1 ? fmt::format(", and {} more", padded.size() - 1) : ""));
    if (!advice.freeWins.empty())
        lines.push_back(
            (advice.freeWins.front().isAssumed ? "Worth trying in " : "A free win in ") +
            advice.freeWins.front().text);
}

} // namespace

Headline headlineOf(const Advice& advice) {
    const std::vector<Recommendation> ranked = recommendationsOf(advice);
    if (ranked.empty())
        return {};
    const Recommendation& one = ranked.front();
    const Device& device = *one.advice->device;
    const std::vector<const RecipeTotal*>& totals = one.choice.totals;
    const bool measured = std::ranges::all_of(
        totals, [](const RecipeTotal* total) { return total->speedup.measured; });
    const double bytes = one.choice.largestBytes();
    Headline headline{{{"Recipe", totals.front()->label(),
                        one.action == Action::Split     ? "the smallest"
                        : one.action == Action::Measure ? "measure it first"
                                                        : "on " + device.id}}};
    if (!totals.front()->speedup.ofBaseline && one.action != Action::Split)
        headline.figures.push_back({"Speed-up", speedupRange(one.choice, " to "),
                                    fmt::format("{}, over {}", measured ? "measured" : "estimated",
                                                baselineOn(*one.advice))});
    if (bytes == 0 || device.memoryBytes == 0)
        return headline;
    headline.figures.push_back(
        {"Memory", formatBytes(bytes),
         totals.front()->cacheBytes > 0 ? "weights and KV cache" : "weights alone"});
    headline.figures.push_back(
        {"Fit", one.choice.fits() ? "fits" : "does not fit",
         fmt::format("in {} of {}", formatBytes(device.memoryBytes), device.id)});
    if (!one.choice.fits())
        headline.devicesToFit = static_cast<std::int64_t>(
            std::bit_ceil(static_cast<std::uint64_t>(std::ceil(bytes / device.memoryBytes))));
    return headline;
}

std::vector<AdviceSection> summarySections(const Advice& advice) {
    if (advice.devices.empty())
        return {};
    const std::vector<Recommendation> ranked = recommendationsOf(advice);
    AdviceSection summary{.title = "Summary",
                          .answer = ranked.empty() ? answerWithoutTotals(advice.devices.front())
                                                   : answerFor(ranked.front())};
    if (!ranked.empty() && ranked.front().action != Action::Split)
        addOnce(summary.lines, wholeModelLine(ranked.front()));
    addOnce(summary.lines, rivalryLine(ranked));
    Names borrowers;
    for (const Recommendation& one : ranked) {
        if (std::ranges::any_of(one.choice.totals, &RecipeTotal::borrowed))
            borrowers.push_back(one.advice->device->id);
    }
    if (!borrowers.empty())
        summary.lines.push_back(
            fmt::format("Some estimates for {} are borrowed from other devices or kernels.",
                        joinText(borrowers, ", ")));
    for (const DeviceAdvice& device : advice.devices) {
        for (const std::string& refusal : device.refusals)
            addOnce(summary.lines, summary.answer.ends_with(refusal) ? "" : refusal);
        if (advice.devices.size() > 1 && !ranked.empty() && device.totals.empty())
            summary.lines.push_back(
                fmt::format("Totals on {}: {}", device.device->id, device.whyNoTotals));
    }
    if (!ranked.empty() && ranked.front().action != Action::Split)
        addRemarks(ranked.front(), summary.lines);
    std::ranges::copy(advice.warnings, std::back_inserter(summary.lines));
    if (advice.devices.size() == 1 || ranked.empty())
        return {summary};
    addDeviceTable(ranked, summary);
    return {summary, recipesSection(ranked)};
}

} // namespace rafter
