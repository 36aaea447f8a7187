#include "core/advice/advice_tables.h"

#include "core/advice/advice_parts.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace rafter {
namespace {

std::string decibelText(std::optional<double> decibels) {
    return decibels ? formatDecibels(*decibels) : "";
}

std::string secondsText(double seconds) {
    return seconds > 0 ? formatSeconds(seconds) : "";
}

std::string nameText(const Workload& workload) {
    return elided(labelOf(workload), 48);
}

std::string stepText(const ModelStep& step) {
    if (step.tokens == 0)
        return step.setting;
    return std::to_string(step.tokens) + (step.setting.empty() ? "" : " " + step.setting);
}

std::string recipeText(const Workload& workload) {
    const std::string name = workload.recipe ? workload.recipe->name : "";
    return workload.isLowered() ? name + " lowered" : name;
}

// The first column is the step: `tokens` for a language model, and otherwise any setting.
AdviceSection withStepColumn(AdviceSection section, const DeviceAdvice& advice) {
    if (std::ranges::all_of(section.records,
                            [](const Names& record) { return record[0].empty(); })) {
        section.columns.erase(section.columns.begin());
        for (Names& record : section.records)
            record.erase(record.begin());
    } else if (advice.layers.front().step.tokens == 0) {
        section.columns[0] = {"setting"};
    }
    return section;
}

// Leaving a layer alone rests on its quickest alternative, and not on the baseline's own time.
bool verdictIsMeasured(const LayerAdvice& layer) {
    const auto decisive =
        layer.leaveAlone()
            ? std::ranges::min_element(layer.candidates.begin() + 1, layer.candidates.end(), {},
                                       &Candidate::seconds)
            : layer.candidates.begin() + static_cast<std::ptrdiff_t>(layer.bestIndex);
    return decisive != layer.candidates.end() && decisive->row.speedup &&
           decisive->row.speedup->measured;
}

AdviceSection layerSection(const DeviceAdvice& advice) {
    AdviceSection section{"Layers on " + advice.device->id,
                          {numberColumn("tokens"),
                           {"layer"},
                           numberColumn("count"),
                           numberColumn("share"),
                           numberColumn("baseline"),
                           {"best recipe"},
                           numberColumn("time"),
                           numberColumn("speed-up"),
                           numberColumn("SQNR"),
                           {"verdict"}}};
    std::vector<const Row*> estimated;
    for (const LayerAdvice& layer : advice.layers) {
        const Candidate& best = layer.best();
        const Row& row = best.row;
        const bool measured = verdictIsMeasured(layer);
        const std::string verdict = layer.leaveAlone() ? "leave alone" : verdictLabel(row);
        section.records.push_back(
            {stepText(layer.step), nameText(row.workload), std::to_string(row.workload.count),
             layer.share > 0 ? formatPercent(layer.share) : "",
             secondsText(layer.baseline().seconds), recipeText(row.workload),
             secondsText(best.seconds), layer.leaveAlone() ? "" : formatRatio(row.speedup->value),
             decibelText(best.sqnrDb), measured ? verdict + " (measured)" : verdict});
        if (!measured)
            estimated.insert(estimated.end(), {&layer.baseline().row, &row});
    }
    section.lines = basisLines(estimated);
    return withStepColumn(std::move(section), advice);
}

// Prefill and decode read the same weights, so one recipe has to serve every `tokens` value.
std::string oneCheckpointLine(const std::vector<RecipeTotal>& totals) {
    std::map<std::string, std::pair<double, double>> ranges;
    for (const RecipeTotal& total : totals) {
        if (!total.recipe || !total.fits.value_or(true))
            continue;
        auto& [least, most] =
            ranges.try_emplace(total.label(), total.speedup, total.speedup).first->second;
        least = std::min(least, total.speedup);
        most = std::max(most, total.speedup);
    }
    if (ranges.empty())
        return "The weights fit in no recipe: split the model over more devices with tp=N.";
    if (totals.front().step == totals.back().step)
        return {};
    const auto& [name, range] =
        *std::ranges::max_element(ranges, {}, [](const auto& entry) { return entry.second.first; });
    return fmt::format("One checkpoint serves every tokens value. Of the recipes that fit, {} does "
                       "best where it does worst: {} to {}.",
                       name, formatRatio(range.first), formatRatio(range.second));
}

AdviceSection totalSection(const DeviceAdvice& advice) {
    const Device& device = *advice.device;
    AdviceSection section{
        "Totals on " + device.id,
        {numberColumn("tokens"),
         {"recipe"},
         numberColumn("time"),
         numberColumn("speed-up"),
         numberColumn("worst SQNR"),
         numberColumn("weights"),
         {device.memoryBytes > 0 ? "fits in " + formatBytes(device.memoryBytes) : "fits"},
         {"remarks"}}};
    for (const RecipeTotal& total : advice.totals) {
        Names remarks;
        if (total.borrowed)
            remarks.emplace_back("borrowed");
        if (total.layersKept > 0)
            remarks.push_back(fmt::format("{} left alone", total.layersKept));
        section.records.push_back({stepText(total.step), total.label(), secondsText(total.seconds),
                                   formatRatio(total.speedup), decibelText(total.worstSqnrDb),
                                   total.weightBytes ? formatBytes(*total.weightBytes) : "unknown",
                                   !total.fits   ? "unknown"
                                   : *total.fits ? "yes"
                                                 : "no",
                                   joinText(remarks, ", ")});
    }
    if (advice.totals.empty())
        return {section.title, {}, {}, {advice.whyNoTotals}};
    std::map<std::string, std::vector<RecipeTotal>> bySetting;
    for (const RecipeTotal& total : advice.totals)
        bySetting[total.step.setting].push_back(total);
    for (const auto& [setting, totals] : bySetting) {
        if (const std::string line = oneCheckpointLine(totals); !line.empty())
            section.lines.push_back(setting.empty() ? line : fmt::format("{}. {}", setting, line));
    }
    return withStepColumn(std::move(section), advice);
}

AdviceSection leftAloneSection(const DeviceAdvice& advice) {
    AdviceSection section{"Leave alone on " + advice.device->id};
    for (const LayerAdvice& layer : advice.layers) {
        if (layer.leaveAlone())
            section.lines.push_back(fmt::format("{}: {}", layerLabel(layer), layer.why));
    }
    return section;
}

AdviceSection freeWinSection(const DeviceAdvice& advice) {
    AdviceSection section{"Free wins on " + advice.device->id};
    for (const FreeWin& win : advice.freeWins)
        section.lines.push_back(win.text);
    return section;
}

AdviceSection sideBySideSection(const Advice& advice) {
    AdviceSection section{"Devices side by side", {numberColumn("tokens"), {"recipe"}}};
    std::map<std::pair<ModelStep, std::size_t>, Names> records; // in the order of the recipes
    for (std::size_t device = 0; device < advice.devices.size(); ++device) {
        section.columns.push_back(numberColumn(advice.devices[device].device->id));
        for (const RecipeTotal& total : advice.devices[device].totals) {
            const std::size_t order = total.recipe ? rankOf(*total.recipe) : allRecipes().size();
            Names& record = records[{total.step, order}];
            record.resize(2 + advice.devices.size());
            record[0] = stepText(total.step);
            record[1] = total.label();
            record[2 + device] =
                secondsText(total.seconds) + (total.fits.value_or(true) ? "" : " (does not fit)");
        }
    }
    for (auto& [key, record] : records)
        section.records.push_back(std::move(record));
    return withStepColumn(std::move(section), advice.devices.front());
}

} // namespace

std::vector<AdviceSection> adviceSections(const Advice& advice) {
    std::vector<AdviceSection> sections;
    for (const DeviceAdvice& device : advice.devices) {
        for (const auto make : {layerSection, totalSection, leftAloneSection, freeWinSection})
            sections.push_back(make(device));
    }
    if (advice.devices.size() > 1)
        sections.push_back(sideBySideSection(advice));
    sections.push_back({.title = "Notes", .lines = advice.notes});
    std::erase_if(sections, [](const AdviceSection& section) {
        return section.records.empty() && section.lines.empty();
    });
    return sections;
}

AdviceSection timeLostSection(const std::vector<Row>& rows) {
    AdviceSection section{"Time lost",
                          {{"layer"},
                           {"recipe"},
                           {"provider"},
                           numberColumn("count"),
                           numberColumn("share"),
                           numberColumn("time"),
                           numberColumn("expected"),
                           numberColumn("lost"),
                           {"remarks"}}};
    double lostSeconds = 0;
    for (const TimeLost& lost : rankByTimeLost(rows)) {
        const Row& row = rows[lost.rowIndex];
        Names remarks;
        if (row.referenceMeasured)
            remarks.emplace_back("against Rafter's measurement");
        else if (lost.seconds > 0)
            remarks.emplace_back(lost.beyondInterval ? "above the interval"
                                                     : "within the interval");
        if (!row.referenceMeasured && lost.borrowed)
            remarks.emplace_back("borrowed");
        section.records.push_back(
            {nameText(row.workload), recipeText(row.workload), elided(row.result->provider, 24),
             std::to_string(row.workload.count), formatPercent(lost.share),
             secondsText(row.measuredSeconds().value()), secondsText(lost.expectedSeconds),
             secondsText(lost.seconds), joinText(remarks, ", ")});
        lostSeconds += std::max(0.0, lost.seconds);
    }
    if (!section.records.empty())
        section.lines.push_back(fmt::format(
            "Over all their calls, these layers take {} longer than expected. An estimate "
            "describes "
            "the library that it was calibrated on, which may not be the one that ran here.",
            formatSeconds(lostSeconds)));
    return section;
}

Table tableOf(const AdviceSection& section) {
    std::vector<std::vector<Cell>> records;
    records.reserve(section.records.size());
    for (const Names& record : section.records)
        records.emplace_back(record.begin(), record.end());
    return tableOf(section.columns, std::move(records));
}

} // namespace rafter
