#include "core/analysis/explain.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/device_json.h"
#include "core/io/write/row_table.h"
#include "core/workload/words.h"

#include <algorithm>
#include <set>

// The output fields of CSV and JSON. Scripts rely on them: add, but never rename or remove.
namespace rafter {
namespace {

Cell microseconds(const std::optional<double>& seconds) {
    return optionalCell(seconds, microsecondsPerSecond);
}

template <typename Holder, typename Value>
std::optional<double> memberOf(const Holder& holder, Value member) {
    return holder ? std::optional<double>((*holder).*member) : std::nullopt;
}

template <typename Holder, typename Member>
Cell stageMicroseconds(const Holder& holder, Member seconds, std::size_t index) {
    return holder && index < ((*holder).*seconds).size() ? microseconds(((*holder).*seconds)[index])
                                                         : Cell();
}

// The model's stages, and among them, in the order run, those that only the library has.
NestedJson stagesJson(const Row& row) {
    static const std::vector<StageTime> none;
    const std::vector<StageTime>& timed = row.measuredSeconds() ? row.result->stages : none;
    std::vector<Cell> stages;
    const auto add = [&](const std::string& name, std::optional<std::size_t> index,
                         const StageTime* time) {
        const std::optional<double> only =
            row.stages.size() == 1 && timed.empty() ? row.measuredSeconds() : std::nullopt;
        stages.emplace_back(jsonObject({
            {"name", name},
            {"flops", index ? Cell(row.stages[*index].flops) : Cell()},
            {"bytes", index ? Cell(row.stages[*index].bytes) : Cell()},
            {"bound_us",
             index ? stageMicroseconds(row.bound, &Bound::stageSeconds, *index) : Cell()},
            {"estimate_us",
             index ? stageMicroseconds(row.estimate, &Estimate::stageSeconds, *index) : Cell()},
            {"time_us", microseconds(time ? time->seconds : only)},
            {"kernel", time ? textCell(time->kernel) : Cell()},
        }));
    };
    auto next = timed.begin();
    const auto addForcedUpTo = [&](auto end) {
        for (; next < end; ++next) {
            if (std::ranges::find(row.stages, next->name, &Stage::name) == row.stages.end())
                add(next->name, std::nullopt, &*next);
        }
    };
    for (std::size_t index = 0; index < row.stages.size(); ++index) {
        const auto time = std::ranges::find(timed, row.stages[index].name, &StageTime::name);
        if (time != timed.end())
            addForcedUpTo(time);
        add(row.stages[index].name, index, time == timed.end() ? nullptr : &*time);
    }
    addForcedUpTo(timed.end());
    return jsonArray(stages);
}

template <typename Map>
NestedJson mapJson(const Map& map) {
    return jsonObject({map.begin(), map.end()});
}

NestedJson textsJson(const std::vector<std::string>& texts) {
    return jsonArray({texts.begin(), texts.end()});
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

struct RowField {
    const char* name;
    Cell (*cell)(const Row& row);
    bool nested = false;
};

const std::vector<RowField>& rowFieldList() {
    using R = const Row&;
    // clang-format off
    static const std::vector<RowField> fields = {
        {"name", [](R r) { return textCell(r.workload.name); }},
        {"workload", [](R r) -> Cell { return toWords(r.workload); }},
        {"op", [](R r) -> Cell { return nameOf(r.workload.op()); }},
        {"recipe", [](R r) { return r.workload.recipe ? Cell(r.workload.recipe->name) : Cell(); }},
        {"device", [](R r) { return r.device ? Cell(r.device->id) : Cell(); }},
        {"count", [](R r) -> Cell { return r.workload.count; }},
        {"batch", [](R r) { return viewExtent(r, &GemmView::batch); }},
        {"m", [](R r) { return viewExtent(r, &GemmView::m); }},
        {"n", [](R r) { return viewExtent(r, &GemmView::n); }},
        {"k", [](R r) { return viewExtent(r, &GemmView::k); }},
        {"stages", [](R r) -> Cell { return stagesJson(r); }, true},
        {"flops", [](R r) -> Cell { return r.flops; }},
        {"bytes", [](R r) -> Cell { return r.bytes; }},
        {"intensity", [](R r) -> Cell { return r.intensity(); }},
        {"bound_us", [](R r) { return microseconds(memberOf(r.bound, &Bound::seconds)); }},
        {"limit", [](R r) { return r.limit() ? Cell(nameOf(*r.limit())) : Cell(); }},
        {"estimate_us", [](R r) { return microseconds(memberOf(r.estimate, &Estimate::seconds)); }},
        {"estimate_low_us", [](R r) { return microseconds(memberOf(r.estimate, &Estimate::lowSeconds)); }},
        {"estimate_high_us", [](R r) { return microseconds(memberOf(r.estimate, &Estimate::highSeconds)); }},
        {"basis", [](R r) { return r.estimate ? textCell(r.estimate->basis.text()) : Cell(); }},
        {"speedup", [](R r) { return optionalCell(memberOf(r.speedup, &Speedup::value)); }},
        {"speedup_low", [](R r) { return optionalCell(memberOf(r.speedup, &Speedup::low)); }},
        {"speedup_high", [](R r) { return optionalCell(memberOf(r.speedup, &Speedup::high)); }},
        {"verdict", [](R r) { return r.speedup ? Cell(nameOf(r.speedup->verdict)) : Cell(); }},
        {"speedup_from", [](R r) { return r.speedup ? Cell(r.speedup->measured ? "measurement" : "estimate") : Cell(); }},
        {"time_us", [](R r) { return microseconds(r.measuredSeconds()); }},
        {"spread", [](R r) { return timingOf(r) ? optionalCell(timingOf(r)->spread) : Cell(); }},
        {"samples", [](R r) { return timingOf(r) && timingOf(r)->samples > 0 ? Cell(timingOf(r)->samples) : Cell(); }},
        {"provider", [](R r) { return r.result ? textCell(r.result->provider) : Cell(); }},
        {"kernel", [](R r) { return r.result ? textCell(r.result->kernel) : Cell(); }},
        {"sqnr_db", [](R r) { return r.result ? optionalCell(r.result->sqnrDb) : Cell(); }},
        {"status", [](R r) -> Cell { return nameOf(r.status); }},
        {"message", [](R r) { return textCell(r.message); }},
        {"percent_of_roof", [](R r) { return optionalCell(r.fractionOfRoof(), 100); }},
        {"reference_us", [](R r) { return microseconds(r.referenceSeconds); }},
        {"reference_ratio", [](R r) { return r.referenceSeconds ? optionalCell(r.measuredSeconds(), 1 / *r.referenceSeconds) : Cell(); }},
        {"peak_memory_bytes", [](R r) { return figureCell(r, figure::peakMemoryBytes); }},
        {"wasted_flops", [](R r) { return figureCell(r, figure::wastedFlops); }},
        {"cache", [](R r) { return conditionCell(r, "cache"); }},
        {"mode", [](R r) { return conditionCell(r, "mode"); }},
        {"run", [](R r) { return r.run && r.run->id > 0 ? Cell(r.run->id) : Cell(); }},
        {"origin", [](R r) { return r.run ? Cell(nameOf(r.run->kind)) : Cell(); }},
        {"caveats", [](R r) { return textCell(joinText(caveats(r), " ")); }},
        {"conditions", [](R r) { return r.run ? Cell(mapJson(r.run->conditions)) : Cell(); }, true},
        {"figures", [](R r) { return r.result ? Cell(mapJson(r.result->figures)) : Cell(); }, true},
        {"warnings", [](R r) { return r.result ? Cell(textsJson(r.result->warnings)) : Cell(); }, true},
        {"verified", [](R r) { return r.measuredSeconds() ? Cell(std::int64_t{r.result->verified}) : Cell(); }},
    };
    // clang-format on
    return fields;
}

// The first result on each device carries the device, so that saved output stands alone.
std::set<std::size_t> rowsThatDescribeDevices(const std::vector<Row>& rows) {
    std::set<std::string> described;
    std::set<std::size_t> indices;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        if (rows[index].result && rows[index].device &&
            described.insert(rows[index].device->id).second)
            indices.insert(index);
    }
    return indices;
}

Table rowFields(const std::vector<Row>& rows) {
    Table table{.recordCount = rows.size()};
    for (const RowField& field : rowFieldList())
        table.columns.push_back({field.name, field.nested});
    table.columns.push_back({"device_info", true});
    table.record = [&rows, describing = rowsThatDescribeDevices(rows)](std::size_t index) {
        std::vector<Cell> cells;
        cells.reserve(rowFieldList().size() + 1);
        for (const RowField& field : rowFieldList())
            cells.push_back(field.cell(rows[index]));
        cells.push_back(describing.contains(index)
                            ? Cell(NestedJson{dumpJson(toJson(*rows[index].device))})
                            : Cell());
        return cells;
    };
    return table;
}

} // namespace

Table rowTable(const std::vector<Row>& rows, OutputFormat format) {
    return format == OutputFormat::Table ? rowSummary(rows) : rowFields(rows);
}

} // namespace rafter
