#include "core/advice/serving_answer.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

// A whole model's speed-up is typically off by a tenth, so a smaller one proves nothing.
constexpr double clearServingGain = 1.15;

using Wording = std::string (*)(const ServingRecord& record);

struct SettingWord {
    const char* key;
    Wording text;
};

const std::vector<SettingWord>& settingWords() {
    using R = const ServingRecord&;
    static const std::vector<SettingWord> words = {
        {"device", [](R r) { return elided(r.device->id, 40); }},
        {"recipe", [](R r) { return r.setting.recipe->label(); }},
        {"scope", [](R r) { return nameOf(r.setting.scope); }},
        {"kv", [](R r) { return r.setting.hasFp8Cache ? "fp8" : baselineRecipe(*r.device).name; }},
        {"tp", [](R r) { return std::to_string(r.setting.devices); }},
        {"ep", [](R r) { return std::to_string(r.setting.expertSplit); }},
        {"input", [](R r) { return std::to_string(r.setting.inputTokens); }},
        {"output", [](R r) { return std::to_string(r.setting.outputTokens); }},
        {"batch", [](R r) { return std::to_string(r.setting.batch); }}};
    return words;
}

bool varies(const SettingWord& word, const Serving& serving) {
    const std::string first = word.text(serving.records.front());
    return std::ranges::any_of(serving.records,
                               [&](const ServingRecord& one) { return word.text(one) != first; });
}

const ServingRecord* mostOf(const Serving& serving, double (ServingRecord::*merit)() const) {
    const ServingRecord* best = nullptr;
    for (const ServingRecord& record : serving.records) {
        if (record.isUsable() && (!best || (record.*merit)() > (best->*merit)()))
            best = &record;
    }
    return best;
}

// Three figures are more than an estimate has.
std::string rateText(double perSecond) {
    const double unit = std::pow(10, std::floor(std::log10(perSecond)) - 2);
    return perSecond < 100 ? fmt::format("{:.3g}", perSecond)
                           : formatCount(std::round(perSecond / unit) * unit);
}

// The interval is given as one figure, unless the bound cuts its lower end short.
std::string latencyText(const ServingRecord& record) {
    const double seconds = record.request.total();
    if (record.lowLatencySeconds() <= seconds * std::exp(-record.spread))
        return fmt::format("{} ±{:.0f}%", formatSeconds(seconds), 100 * std::sinh(record.spread));
    return fmt::format("{} −{:.0f}/+{:.0f}%", formatSeconds(seconds),
                       100 * (1 - record.lowLatencySeconds() / seconds),
                       100 * (record.highLatencySeconds() / seconds - 1));
}

std::string dollarsText(double dollars) {
    return fmt::format("${:.{}f}", dollars, dollars < 0.1 ? 3 : 2);
}

std::string settingText(const ServingRecord& record, const Serving& serving) {
    const ServingSetting& setting = record.setting;
    std::string text = setting.recipe->label();
    if (setting.scope == Scope::Experts && setting.recipe->isQuantized())
        text += " experts";
    text += setting.hasFp8Cache ? " with an fp8 cache on " : " on ";
    text += setting.devices > 1 ? fmt::format("{} × ", setting.devices) : "";
    text += elided(record.device->id, 40) + " at";
    for (const SettingWord& word : settingWords()) {
        const std::string_view key = word.key;
        if (key == "batch" || (key == "ep" && setting.expertSplit > 1) ||
            ((key == "input" || key == "output") && varies(word, serving)))
            text += fmt::format(" {}={}", key, word.text(record));
    }
    return text;
}

std::string gainText(const ServingRecord& record) {
    if (record.isBaseline() || !record.speedup)
        return {};
    const std::string other =
        record.setting.recipe == record.baseline ? "a 16-bit cache" : record.baseline.name;
    if (!record.baselineFits)
        return fmt::format(", where {} does not fit", other);
    if (std::abs(std::log(*record.speedup)) < std::log(clearServingGain))
        return fmt::format(", too close to {} to call", other);
    return fmt::format(", {} as many as {}", formatRatio(*record.speedup), other);
}

std::string whyNothingFits(const Serving& serving) {
    const auto timed = std::ranges::find_if(serving.records, &ServingRecord::hasTimes);
    if (timed == serving.records.end())
        return fmt::format("There is no estimate: {}.", serving.records.front().basis);
    const ServingRecord& record = *timed;
    std::string remedy = "Try a narrower recipe, kv=fp8, or shorter requests.";
    if (record.memory.largestBatch > 0)
        remedy = fmt::format("The largest batch that does is {}.", *record.memory.largestBatch);
    else if (serving.smallestFit && timed == serving.records.begin())
        remedy = fmt::format("It fits with tp={}.", serving.smallestFit->devices);
    return fmt::format(
        "Nothing fits: {} needs {} for weights and {} for the KV cache, and a device has {} for "
        "them. {}",
        settingText(record, serving), formatBytes(record.memory.weightBytes),
        formatBytes(record.cacheBytes()),
        formatBytes(usableMemoryShare * record.device->memoryBytes), remedy);
}

std::string whereTimeGoes(const ServingRecord& record) {
    constexpr std::array titles = {"linear layers", "experts",           "attention",
                                   "all-reduces",   "element-wise work", "the host"};
    const double total = record.request.total();
    std::vector<std::pair<double, std::string>> parts;
    parts.reserve(stepPartCount);
    for (std::size_t part = 0; part < stepPartCount; ++part)
        parts.emplace_back(100 * record.request.seconds[part] / total, titles.at(part));
    std::ranges::sort(parts, std::greater());
    Names shares;
    for (const auto& [percent, title] : parts) {
        if (percent >= 1)
            shares.push_back(fmt::format("{} {:.0f}%", title, percent));
    }
    return fmt::format("Where its time goes: {}. Prefill is {:.0f}% of it, and decode the rest.",
                       joinText(shares, ", "), 100 * record.allPrefills.total() / total);
}

std::string rivalsOf(const ServingRecord& best, const Serving& serving) {
    Names rivals;
    for (const ServingRecord& other : serving.records) {
        if (other.isUsable() && other.device != best.device &&
            std::log(best.tokensPerDeviceSecond() / other.tokensPerDeviceSecond()) <
                std::hypot(best.spread, other.spread))
            addOnce(rivals, elided(other.device->id, 40));
    }
    return rivals.empty() ? ""
                          : fmt::format("Within the error of these estimates, {} may do as well.",
                                        joinText(rivals, " or "));
}

void addRecordTable(const Serving& serving, AdviceSection& section) {
    const bool hasPrice = std::ranges::any_of(serving.records, [](const ServingRecord& record) {
        return record.dollarsPerMillionTokens.has_value();
    });
    const bool hasSpeedups = !std::ranges::all_of(serving.records, &ServingRecord::isBaseline);
    const auto addColumn = [&](Column column, bool needsTimes, Wording text) {
        section.columns.push_back(std::move(column));
        section.records.resize(serving.records.size());
        for (std::size_t index = 0; index < serving.records.size(); ++index) {
            const ServingRecord& record = serving.records[index];
            section.records[index].push_back(needsTimes && !record.isUsable() ? "" : text(record));
        }
    };
    for (const SettingWord& word : settingWords()) {
        const std::string_view key = word.key;
        const bool isText = key == "device" || key == "recipe" || key == "scope" || key == "kv";
        if (key == "recipe" || key == "batch" || varies(word, serving))
            addColumn(isText ? Column{word.key} : numberColumn(word.key), false, word.text);
    }
    using R = const ServingRecord&;
    addColumn(droppable(3, numberColumn("prefill")), true,
              [](R r) { return formatSeconds(r.prefill.total()); });
    addColumn(droppable(2, numberColumn("step")), true,
              [](R r) { return formatSeconds(r.decode.total()); });
    addColumn(numberColumn("latency"), true, latencyText);
    addColumn(numberColumn("tokens/s"), true, [](R r) { return rateText(r.tokensPerSecond()); });
    if (hasSpeedups)
        addColumn(numberColumn("speed-up"), true,
                  [](R r) { return r.speedup && !r.isBaseline() ? formatRatio(*r.speedup) : ""; });
    addColumn(droppable(5, numberColumn("weights")), false,
              [](R r) { return formatBytes(r.memory.weightBytes); });
    addColumn(droppable(4, numberColumn("KV cache")), false,
              [](R r) { return formatBytes(r.cacheBytes()); });
    addColumn({"fits"}, false, [](R r) -> std::string {
        return !r.hasTimes() ? "cannot run" : !r.fits() ? "unknown" : *r.fits() ? "yes" : "no";
    });
    addColumn(droppable(1, numberColumn("max batch")), false, [](R r) {
        return r.memory.largestBatch ? formatCount(static_cast<double>(*r.memory.largestBatch))
                                     : "";
    });
    if (hasPrice)
        addColumn(numberColumn("$/M tokens"), true,
                  [](R r) { return dollarsText(r.dollarsPerMillionTokens.value()); });
}

AdviceSection basisSection(const Serving& serving) {
    AdviceSection section{.title = "What the estimates are based on", .isDetail = true};
    for (const ServingRecord& record : serving.records)
        addOnce(section.lines, fmt::format("{} on {}: {}.", record.setting.recipe->label(),
                                           elided(record.device->id, 40), record.basis));
    section.lines.insert(
        section.lines.end(),
        {"Latency is the time to prefill the whole batch plus one decode step for each further "
         "token, with an 80% interval. Prefill is the GPU's work for one prompt. It is not the "
         "time to the first token, which includes queueing and was measured at more than twice as "
         "long.",
         fmt::format("Weights and KV cache are per device. They fit if they take at most {:.0f}% "
                     "of its memory; what else a server needs is not estimated.",
                     100 * usableMemoryShare),
         "The estimates do not tell which library is faster."});
    return section;
}

} // namespace

const ServingRecord* bestSettingOf(const Serving& serving) {
    return mostOf(serving, &ServingRecord::tokensPerDeviceSecond);
}

std::string servingAnswer(const Serving& serving) {
    const ServingRecord* best = bestSettingOf(serving);
    if (!best)
        return whyNothingFits(serving);
    return fmt::format(
        "{}{}{} an estimated {} tokens a second{}{}.", serving.records.size() > 1 ? "Best is " : "",
        settingText(*best, serving), serving.records.size() > 1 ? ":" : " gives",
        rateText(best->tokensPerSecond()),
        best->setting.devices > 1
            ? fmt::format(" ({} for each device)", rateText(best->tokensPerDeviceSecond()))
            : "",
        gainText(*best));
}

Names distinctSettings(const Serving& serving) {
    Names names(serving.records.size());
    for (const SettingWord& word : settingWords()) {
        const std::string_view key = word.key;
        if (key == "batch" || (key != "recipe" && !varies(word, serving)))
            continue;
        const std::string prefix =
            key == "recipe" || key == "device" ? "" : fmt::format("{}=", key);
        for (std::size_t index = 0; index < names.size(); ++index)
            names[index] +=
                (names[index].empty() ? "" : ", ") + prefix + word.text(serving.records[index]);
    }
    return names;
}

std::string commonSetting(const Serving& serving) {
    const ServingRecord& first = serving.records.front();
    Names parts = {std::string(titleOf(first.library))};
    const ServingRecord plain{.device = first.device, .setting = {.recipe = first.baseline}};
    for (const SettingWord& word : settingWords()) {
        const std::string_view key = word.key;
        if (key != "recipe" && !varies(word, serving) &&
            (key == "input" || key == "output" || word.text(first) != word.text(plain)))
            parts.push_back(fmt::format("{}={}", key, word.text(first)));
    }
    return joinText(parts, ", ");
}

Names describeSetting(const ServingRecord& record, const Serving& serving) {
    return {settingText(record, serving),
            fmt::format("{} tokens a second for each device{}",
                        rateText(record.tokensPerDeviceSecond()), gainText(record)),
            fmt::format("{} for each user; a request takes {}",
                        rateText(record.tokensPerUserSecond()), latencyText(record)),
            fmt::format("{} of weights and {} of KV cache", formatBytes(record.memory.weightBytes),
                        formatBytes(record.cacheBytes()))};
}

std::vector<AdviceSection> servingSections(const Serving& serving) {
    AdviceSection section{.answer = servingAnswer(serving)};
    addRecordTable(serving, section);
    if (const ServingRecord* best = bestSettingOf(serving)) {
        const ServingSetting& setting = best->setting;
        section.lines.push_back(fmt::format(
            "{} {}, a request of {} in and {} out gets {} tokens a second{}.",
            serving.records.size() > 1 ? "In the best setting with" : "With",
            titleOf(best->library), countOf(setting.inputTokens, "token"),
            formatCount(setting.outputTokens), rateText(best->tokensPerUserSecond()),
            best->dollarsPerMillionTokens
                ? fmt::format(", at {} a million", dollarsText(*best->dollarsPerMillionTokens))
                : ""));
        section.lines.push_back(whereTimeGoes(*best));
        addOnce(section.lines, rivalsOf(*best, serving));
        if (const ServingRecord* quickest = mostOf(serving, &ServingRecord::tokensPerUserSecond);
            quickest != best)
            section.lines.push_back(fmt::format("Quickest for one user is {}: {} tokens a second.",
                                                settingText(*quickest, serving),
                                                rateText(quickest->tokensPerUserSecond())));
    }
    Names borrowers;
    for (const ServingRecord& record : serving.records) {
        if (!record.hasTimes())
            addOnce(section.lines,
                    fmt::format("Some settings have no estimate: {}.", record.basis));
        else if (record.request.spreadSeconds > 0.1 * record.request.total())
            addOnce(borrowers, elided(record.device->id, 40));
    }
    if (!borrowers.empty())
        section.lines.push_back(
            fmt::format("Some estimates for {} are borrowed from other devices or kernels.",
                        joinText(borrowers, ", ")));
    std::ranges::copy(serving.warnings, std::back_inserter(section.lines));
    return {section, basisSection(serving)};
}

} // namespace rafter
