#include "core/io/write/row_fields.h"

#include "core/analysis/explain.h"
#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/base/units.h"
#include "core/io/write/stages_json.h"
#include "core/workload/fused_sizes.h"
#include "core/workload/geometry.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

template <typename Holder, typename Member>
Cell memberCell(const Holder& holder, Member member) {
    return holder ? Cell((*holder).*member) : Cell();
}

Cell ifFlopsAreKnown(const Row& row, Cell cell) {
    return row.workload.hasUnknownFlops() ? Cell() : std::move(cell);
}

template <typename Map>
NestedJson mapJson(const Map& map) {
    return jsonObject({map.begin(), map.end()});
}

Cell viewExtent(const Row& row, std::int64_t GemmView::* extent) {
    const bool cast = row.workload.op() == Operation::Quantize &&
                      (extent == &GemmView::m || extent == &GemmView::k);
    return row.workload.isProduct() || cast ? Cell(gemmView(row.workload).*extent) : Cell();
}

Cell figureCell(const Row& row, const char* key) {
    return row.result && row.result->figures.contains(key) ? Cell(row.result->figures.at(key))
                                                           : Cell();
}

Cell conditionCell(const Row& row, const char* key) {
    return row.run && row.run->conditions.contains(key) ? Cell(row.run->conditions.at(key))
                                                        : Cell();
}

const Timing* timingOf(const Row& row) {
    return row.measuredSeconds() ? &*row.result->timing : nullptr;
}

// A word is a number in every row or in none, so that it makes a column of one type.
NestedJson wordsJson(const Workload& workload) {
    const std::vector<WordRule>& rules = wordsOf(workload.op());
    std::vector<std::pair<std::string_view, Cell>> words;
    words.reserve(rules.size());
    for (const WordRule& rule : rules) {
        std::string value = rule.write(workload);
        if (value.empty())
            value = rule.defaultValue;
        const bool isText = isListed(
            rule.key, "name provider shape size kernel stride pad dilation output_pad split");
        const std::optional<double> number = isText ? std::nullopt : parseNumber(value);
        const std::optional<std::int64_t> whole = number ? parseInteger(value) : std::nullopt;
        words.emplace_back(rule.key, whole    ? Cell(*whole)
                                     : number ? Cell(*number)
                                              : textCell(value));
    }
    return jsonObject(words);
}

// Attention's recipe is the baseline's, so its cache is what tells two rows apart.
std::string recipeWording(const Row& row) {
    const Workload& workload = row.workload;
    if (hasOwnCacheType(workload))
        return cacheWordOf(workload);
    return workload.recipe && !workload.hasUnknownFlops() ? workload.recipe->name : "";
}

// The words that have no field of their own, less the types that the baseline implies.
std::string shapeWording(const Row& row) {
    Workload shape = row.workload;
    for (std::optional<DataType>* type : {&shape.in, &shape.out}) {
        if (*type == row.baseline().activation.element && shape.recipe &&
            shape.recipe->isQuantized())
            type->reset();
    }
    std::string text = nameOf(shape.op());
    for (const Word& word : toWordLine(shape).words) {
        if (!isListed(word.key, "name count recipe provider"))
            text += ' ' + word.key + '=' + word.value;
    }
    return text;
}

std::string estimateWording(const Row& row) {
    if (!row.estimate)
        return {};
    const double halfWidth = (row.estimate->highSeconds - row.estimate->lowSeconds) / 2;
    return formatSeconds(row.estimate->seconds) +
           (halfWidth > 0 ? fmt::format(" ±{:.0f}%", 100 * halfWidth / row.estimate->seconds) : "");
}

std::string rateWording(const Row& row) {
    const std::optional<double> seconds = row.measuredSeconds();
    if (!seconds)
        return {};
    return row.workload.isStream() || row.workload.hasUnknownFlops()
               ? formatQuantity(row.bytes / *seconds, "B/s")
               : formatQuantity(row.flops / *seconds, rateUnit(row.workload));
}

std::string referenceWording(const Row& row) {
    if (!row.measuredSeconds() || !row.referenceSeconds)
        return {};
    return formatRatio(*row.measuredSeconds() / *row.referenceSeconds) +
           (row.referenceMeasured ? " measured" : " estimate");
}

} // namespace

const std::vector<RowField>& rowFields() {
    using enum Unit;
    using R = const Row&;
    // clang-format off
    static const std::vector<RowField> fields = {
        {"name", "Name", "The workload's name", Text, [](R r) { return textCell(r.workload.name); }},
        {"workload", "", "The workload's canonical words, which Rafter accepts as input", Text, [](R r) -> Cell { return toWords(r.workload); }},
        {"op", "", "The operation", Text, [](R r) -> Cell { return nameOf(r.workload.op()); }},
        {"recipe", "Recipe", "Element types and scales", Text, [](R r) { return ifFlopsAreKnown(r, memberCell(r.workload.recipe, &Recipe::name)); }, recipeWording},
        {"device", "Device", "Where it runs", Text, [](R r) { return memberCell(r.device, &Device::id); }},
        {"count", "Count", "How often a model runs it", Count, [](R r) -> Cell { return r.workload.count; }},
        {"batch", "", "The GEMM's batch; for a convolution, its groups", Count, [](R r) { return viewExtent(r, &GemmView::batch); }},
        {"m", "", "The GEMM's rows; for a convolution, those of its implicit GEMM", Count, [](R r) { return viewExtent(r, &GemmView::m); }},
        {"n", "", "Its output features", Count, [](R r) { return viewExtent(r, &GemmView::n); }},
        {"k", "", "Its input features", Count, [](R r) { return viewExtent(r, &GemmView::k); }},
        {"stages", "", "Each stage's work and times", Nested, [](R r) -> Cell { return stagesJson(r); }},
        {"flops", "", "Operations of one call", Count, [](R r) { return ifFlopsAreKnown(r, r.flops); }},
        {"bytes", "", "The least memory traffic that one call needs", Count, [](R r) -> Cell { return r.bytes; }},
        {"intensity", "FLOP/B", "Arithmetic intensity: FLOPs per byte of that traffic", Number, [](R r) { return ifFlopsAreKnown(r, r.intensity()); }},
        {"bound_us", "Bound", "The least time that the roofs allow", Seconds, [](R r) { return memberCell(r.bound, &Bound::seconds); }},
        {"limit", "Limit", "What accounts for most of the time", Text, [](R r) { return r.limit() ? Cell(nameOf(*r.limit())) : Cell(); },
         [](R r) { return r.bound ? limitText(r) : ""; }},
        {"estimate_us", "Estimate", "The time to expect from a real library", Seconds,
         [](R r) { return memberCell(r.estimate, &Estimate::seconds); }, estimateWording},
        {"estimate_low_us", "", "The low end of the estimate's 80% interval", Seconds, [](R r) { return memberCell(r.estimate, &Estimate::lowSeconds); }},
        {"estimate_high_us", "", "The high end of the estimate's 80% interval", Seconds, [](R r) { return memberCell(r.estimate, &Estimate::highSeconds); }},
        {"basis", "", "The library and data that the estimate is based on", Text, [](R r) { return r.estimate ? textCell(r.estimate->basis.text()) : Cell(); }},
        {"speedup", "Speed-up", "The speed-up over the baseline recipe, including the cost of quantizing. Tables mark it est. unless both were measured", Ratio,
         [](R r) { return memberCell(r.speedup, &Speedup::value); }, [](R r) { return r.hasVerdict() ? speedupText(*r.speedup) : ""; }},
        {"speedup_low", "", "The low end of the speed-up's interval", Ratio, [](R r) { return memberCell(r.speedup, &Speedup::low); }},
        {"speedup_high", "", "The high end of the speed-up's interval", Ratio, [](R r) { return memberCell(r.speedup, &Speedup::high); }},
        {"verdict", "Verdict", "Whether quantizing pays", Text, [](R r) { return r.speedup ? Cell(nameOf(r.speedup->verdict)) : Cell(); },
         [](R r) { return r.speedup && !r.hasVerdict() ? "baseline" : verdictLabel(r); }},
        {"speedup_from", "", "measurement or estimate", Text,
         [](R r) { return r.speedup ? Cell(r.speedup->measured ? "measurement" : "estimate") : Cell(); }},
        {"time_us", "Measured", "The median time of one call, all stages together", Seconds, [](R r) { return optionalCell(r.measuredSeconds()); }},
        {"spread", "", "The samples' interquartile range divided by their median", Number, [](R r) { return timingOf(r) ? optionalCell(timingOf(r)->spread) : Cell(); }},
        {"samples", "", "The number of timed samples", Count, [](R r) { return timingOf(r) && timingOf(r)->samples > 0 ? Cell(timingOf(r)->samples) : Cell(); }},
        {"provider", "Provider", "The library or provider whose kernel ran", Text, [](R r) { return r.result ? textCell(r.result->provider) : Cell(); },
         [](R r) { return elided(r.isImported() ? r.result->provider : r.distinctProvider(), 24); }},
        {"kernel", "", "The kernel's name", Text, [](R r) { return r.result ? textCell(r.result->kernel) : Cell(); }},
        {"sqnr_db", "SQNR", "Signal to quantization noise, against the unquantized product", Decibels,
         [](R r) { return r.result ? optionalCell(r.result->sqnrDb) : Cell(); }},
        {"status", "Status", "ok, unsupported, incorrect, failed or cancelled", Text, [](R r) -> Cell { return nameOf(r.status); },
         [](R r) { return r.status == Status::Ok ? "" : nameOf(r.status); }},
        {"message", "", "Why it has that status", Text, [](R r) { return textCell(r.message); }},
        {"percent_of_roof", "% of roof", "The bound divided by the measured time. It can exceed 100%", Percent, [](R r) { return optionalCell(r.fractionOfRoof()); }},
        {"reference_us", "", "For an imported time, Rafter's measurement of the same case, else its estimate", Seconds,
         [](R r) { return optionalCell(r.referenceSeconds); }},
        {"reference_ratio", "vs Rafter", "An imported time divided by Rafter's measurement of the same case, or else by its estimate", Ratio,
         [](R r) { return r.referenceSeconds ? optionalCell(r.measuredSeconds(), 1 / *r.referenceSeconds) : Cell(); }, referenceWording},
        {"peak_memory_bytes", "", "The memory for one set of buffers, with workspace", Count, [](R r) { return figureCell(r, figure::peakMemoryBytes); }},
        {"wasted_flops", "", "Work spent on padding", Count, [](R r) { return figureCell(r, figure::wastedFlops); }},
        {"cache", "", "cold or warm", Text, [](R r) { return conditionCell(r, "cache"); }},
        {"mode", "", "burst or sustained", Text, [](R r) { return conditionCell(r, "mode"); }},
        {"run", "", "The run's number in its session", Count, [](R r) { return r.run && r.run->id > 0 ? Cell(r.run->id) : Cell(); }},
        {"origin", "", "measured or imported", Text, [](R r) { return r.run ? Cell(nameOf(r.run->kind)) : Cell(); }},
        {"caveats", "Remarks", "Noise, throttling, and why a point is above its roof", Text, [](R r) { return textCell(joinText(caveats(r), " ")); }},
        {"conditions", "", "Threads and versions", Nested, [](R r) { return r.run ? Cell(mapJson(r.run->conditions)) : Cell(); }},
        {"figures", "", "Clocks and other counts", Nested, [](R r) { return r.result ? Cell(mapJson(r.result->figures)) : Cell(); }},
        {"warnings", "", "The worker's warnings", Nested,
         [](R r) { return r.result ? Cell(jsonArray({r.result->warnings.begin(), r.result->warnings.end()})) : Cell(); }},
        {"verified", "", "1 if the worker checked the kernel's output, else 0", Count,
         [](R r) { return r.measuredSeconds() ? Cell(std::int64_t{r.result->verified}) : Cell(); }},

        {"quality", "Quality", "The quality of the time: clean, noisy or disturbed. A disturbed time gives no verdict", Text,
         [](R r) { return timingOf(r) ? Cell(nameOf(timingOf(r)->quality())) : Cell(); },
         [](R r) { return timingOf(r) && timingOf(r)->quality() != Quality::Clean ? nameOf(timingOf(r)->quality()) : ""; }},
        {"speedup_against", "Against", "The recipe and provider of the baseline that was used", Text,
         [](R r) { return textCell(speedupAgainst(r)); }},
        {"drift", "", "The range of the timing rounds' medians, divided by the time", Number,
         [](R r) { return timingOf(r) && timingOf(r)->drift > 0 ? Cell(timingOf(r)->drift) : Cell(); }},
        {"dropped_share", "", "The share of the samples that other programs disturbed", Number,
         [](R r) { return timingOf(r) && timingOf(r)->droppedShare > 0 ? Cell(timingOf(r)->droppedShare) : Cell(); }},
        {"words", "", "Every word of the workload, with its value", Nested,
         [](R r) -> Cell { return wordsJson(r.workload); }},
        {"shape", "Shape", "The workload's words", Text, nullptr, shapeWording},
        {"rate", "Rate", "Operations a second, or bytes for a cast or an observer", Number, nullptr, rateWording},
        {"problem", "Status", "Why there is no time", Text, nullptr, statusText},
    };
    // clang-format on
    return fields;
}

const RowField& rowField(std::string_view name) {
    return rowFields().at(std::ranges::find(rowFields(), name, &RowField::name) -
                          rowFields().begin());
}

Cell RowField::data(const Row& row) const {
    Cell cell = value(row);
    if (double* amount = std::get_if<double>(&cell))
        *amount *= unit == Unit::Seconds ? microsecondsPerSecond : unit == Unit::Percent ? 100 : 1;
    return cell;
}

std::optional<double> RowField::number(const Row& row) const {
    const Cell cell = value(row);
    if (const auto* whole = std::get_if<std::int64_t>(&cell))
        return static_cast<double>(*whole);
    return std::holds_alternative<double>(cell) ? std::optional(std::get<double>(cell))
                                                : std::nullopt;
}

std::string RowField::text(const Row& row) const {
    if (wording)
        return wording(row);
    if (!isNumber()) {
        Cell cell = value(row);
        return std::holds_alternative<std::string>(cell) ? std::get<std::string>(std::move(cell))
                                                         : "";
    }
    const std::optional<double> amount = number(row);
    if (!amount)
        return {};
    return unit == Unit::Seconds    ? formatSeconds(*amount)
           : unit == Unit::Percent  ? formatPercent(*amount)
           : unit == Unit::Ratio    ? formatRatio(*amount)
           : unit == Unit::Decibels ? formatDecibels(*amount)
           : unit == Unit::Count    ? formatCount(*amount)
                                    : fmt::format("{:.{}f}", *amount, *amount < 10 ? 2 : 1);
}

} // namespace rafter
