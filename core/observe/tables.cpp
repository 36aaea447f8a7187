#include "core/service/observe.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/observe/tables.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

// With the fewest digits that give the same float32 back.
Cell cellOf(float value) {
    const auto number = parseNumber(fmt::format("{}", value));
    return number ? Cell(*number) : Cell();
}

Cell cellOf(std::integral auto value) {
    return static_cast<std::int64_t>(value);
}
Cell cellOf(std::optional<double> value) {
    return value ? Cell(*value) : Cell();
}

// A whole array for JSON, or one channel's entry.
template <typename Value>
Cell entriesOf(const std::vector<Value>& values, std::optional<std::size_t> channel) {
    if (channel)
        return cellOf(values[*channel]);
    std::vector<Cell> cells;
    cells.reserve(values.size());
    for (const Value value : values)
        cells.push_back(cellOf(value));
    return values.empty() ? Cell() : jsonArray(cells);
}

using Fields = std::vector<std::pair<std::string, Cell>>;

Fields fieldsOf(const TensorReport& report, const ObserverFinding& finding,
                std::optional<std::size_t> channel) {
    const Observation& state = finding.observation;
    Fields fields = {{"workload", toWords({.shape = finding.observer})},
                     {"kind", nameOf(finding.observer.kind)},
                     {"device", report.deviceName},
                     {"min", entriesOf(state.min, channel)},
                     {"max", entriesOf(state.max, channel)},
                     {"range_min", entriesOf(state.rangeMin, channel)},
                     {"range_max", entriesOf(state.rangeMax, channel)},
                     {"scale", entriesOf(state.scale, channel)},
                     {"zero_point", entriesOf(state.zeroPoint, channel)},
                     {"sqnr_db", cellOf(finding.sqnrDb)},
                     {"clipped_fraction", finding.clippedFraction},
                     {"value_count", cellOf(report.valueCount)},
                     {"nan_count", cellOf(state.nanCount)},
                     {"inf_count", cellOf(state.infinityCount)}};
    if (channel) {
        fields.emplace_back("channel", cellOf(*channel));
        return fields;
    }
    std::vector<Cell> recipes;
    recipes.reserve(report.recipes.size());
    for (const RecipeFinding& recipe : report.recipes)
        recipes.emplace_back(
            jsonObject({{"recipe", recipe.recipe->name}, {"sqnr_db", cellOf(recipe.sqnrDb)}}));
    fields.emplace_back("recipes", jsonArray(recipes));
    fields.emplace_back("histogram", entriesOf(state.histogram, {}));
    return fields;
}

Table tableOfFields(const TensorReport& report, bool byChannel) {
    std::vector<Column> columns;
    std::vector<std::vector<Cell>> records;
    for (const ObserverFinding& finding : report.observers) {
        const std::size_t count = byChannel ? finding.observation.scale.size() : 1;
        for (std::size_t channel = 0; channel < count; ++channel) {
            std::vector<Cell>& record = records.emplace_back();
            for (auto& [name, cell] :
                 fieldsOf(report, finding, byChannel ? std::optional(channel) : std::nullopt)) {
                if (records.size() == 1)
                    columns.push_back({name});
                record.push_back(std::move(cell));
            }
        }
    }
    return tableOf(std::move(columns), std::move(records));
}

// One value, or the least and the greatest of the channels'.
template <typename Value>
std::string spanText(const std::vector<Value>& values) {
    const auto [least, greatest] = std::ranges::minmax(values);
    if (least == greatest)
        return fmt::format("{:.6g}", static_cast<double>(least));
    return fmt::format("{:.3g} to {:.3g}", static_cast<double>(least),
                       static_cast<double>(greatest));
}

std::string rangeText(const Observation& state) {
    const float low = std::ranges::min(state.rangeMin);
    const float high = std::ranges::max(state.rangeMax);
    return low > high ? "none" : fmt::format("{:.5g} to {:.5g}", low, high);
}

std::string decibelText(const TensorReport& report, std::optional<double> sqnrDb) {
    if (sqnrDb)
        return formatDecibels(*sqnrDb);
    return report.histogram.counts.empty() ? "" : "exact";
}

std::string describeScaling(const Scaling& scaling) {
    if (scaling.granularity == Granularity::Block)
        return fmt::format("{} per {}", nameOf(scaling.type), scaling.blockColumns);
    return fmt::format("{} per {}", nameOf(scaling.type),
                       scaling.granularity == Granularity::Row ? "row" : "tensor");
}

} // namespace

std::string observerLabel(const ObserverSpec& observer) {
    const WordLine line = toWordLine({.shape = observer});
    std::string label = nameOf(observer.kind);
    const bool averages = observer.kind == ObserverKind::MovingAverage ||
                          observer.kind == ObserverKind::MovingAveragePerChannel;
    for (const auto& [key, value] : line.words) {
        if (key == "scheme" || key == "qtype" || key == "reduce_range" ||
            (key == "axis" && observer.isPerChannel()) || (key == "momentum" && averages) ||
            (key == "bins" && observer.kind == ObserverKind::Histogram))
            label += fmt::format(" {}={}", key, value);
    }
    return label;
}

Table observerTable(const TensorReport& report, OutputFormat format) {
    if (format != OutputFormat::Table)
        return tableOfFields(report, format == OutputFormat::Csv);
    std::vector<std::vector<Cell>> records;
    for (const ObserverFinding& finding : report.observers) {
        const Observation& state = finding.observation;
        records.push_back({observerLabel(finding.observer), rangeText(state), spanText(state.scale),
                           spanText(state.zeroPoint), decibelText(report, finding.sqnrDb),
                           fmt::format("{:.3g}%", 100 * finding.clippedFraction)});
    }
    return tableOf({{"observer"},
                    {"range"},
                    {"scale"},
                    {"zero point"},
                    numberColumn("SQNR"),
                    numberColumn("clipped")},
                   std::move(records));
}

Table recipeTable(const TensorReport& report) {
    std::vector<std::vector<Cell>> records;
    for (const RecipeFinding& finding : report.recipes) {
        const OperandFormat& format = finding.recipe->activation;
        records.push_back({finding.recipe->name, nameOf(format.element),
                           describeScaling(format.scaling), decibelText(report, finding.sqnrDb)});
    }
    return tableOf({{"recipe"}, {"elements"}, {"scales"}, numberColumn("SQNR")},
                   std::move(records));
}

} // namespace rafter
