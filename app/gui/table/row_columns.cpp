#include "app/gui/table/row_columns.h"

#include "app/gui/common/text.h"
#include "core/advice/verdicts.h"
#include "core/base/units.h"
#include "core/workload/words.h"

#include <algorithm>

namespace rafter::gui {
namespace {

using Number = std::optional<double>;

// The words that have no column of their own, less the types that the baseline implies.
std::string wordsWithoutColumns(const Row& row) {
    Workload shape = row.workload;
    {
        const DataType implied = row.baseline().activation.element;
        for (std::optional<DataType>* type : {&shape.in, &shape.out}) {
            if (*type == implied && shape.recipe && shape.recipe->isQuantized())
                type->reset();
        }
    }
    std::string text = nameOf(shape.op());
    for (const Word& word : toWordLine(shape).words) {
        if (word.key != "name" && word.key != "count" && word.key != "recipe")
            text += ' ' + word.key + '=' + word.value;
    }
    return text;
}

std::string limitWord(const Row& row) {
    const std::optional<Limit> limit = row.limit();
    return limit ? nameOf(*limit) : std::string();
}

Number againstReference(const Row& row) {
    const Number measured = row.measuredSeconds();
    return measured && row.referenceSeconds ? Number(*measured / *row.referenceSeconds) : Number();
}

std::string intensityText(double intensity) {
    return QString::number(intensity, 'f', intensity < 10 ? 2 : 1).toStdString();
}

// Runs of digits compare by value, so that m=2 comes before m=16.
std::string naturalKey(const std::string& text) {
    std::string key;
    for (std::size_t at = 0; at < text.size();) {
        const std::size_t end = std::min(text.find_first_not_of("0123456789", at), text.size());
        if (end == at) {
            key += text[at++];
            continue;
        }
        key += '0';
        key += static_cast<char>(std::min<std::size_t>(end - at, 127));
        key.append(text, at, end - at);
        at = end;
    }
    return key;
}

} // namespace

std::string RowColumn::text(const Row& row) const {
    if (words)
        return words(row);
    const Number value = number(row);
    return !value ? std::string() : figure ? figure(row) : format(*value);
}

const std::vector<RowColumn>& rowColumns() {
    static const std::vector<RowColumn> columns = {
        {.title = "Name",
         .help = "Double-click a name, shape, recipe or count to change it",
         .words = [](const Row& row) { return row.workload.name; },
         .editedWord = "name"},
        {.title = "Shape",
         .help = "The workload's words",
         .words = wordsWithoutColumns,
         .editedWord = ""},
        {.title = "Recipe",
         .help = "Element types and scales",
         .words =
             [](const Row& row) { return row.workload.recipe ? row.workload.recipe->name : ""; },
         .editedWord = "recipe"},
        {.title = "Device",
         .help = "Where it runs",
         .words = [](const Row& row) { return row.device ? row.device->id : ""; }},
        {.title = "Measured",
         .help = "The median time of one call, all stages together",
         .number = [](const Row& row) { return row.measuredSeconds(); },
         .format = formatSeconds},
        {.title = "% of roof",
         .help = "The bound over the measured time. Click to find what lies furthest below",
         .number = [](const Row& row) { return row.fractionOfRoof(); },
         .format = formatPercent},
        {.title = "Estimate",
         .help = "The time to expect from a real library",
         .number = [](const Row& row) { return row.estimate ? row.estimate->seconds : Number(); },
         .format = formatSeconds},
        {.title = "Speed-up",
         .help = "Over the baseline recipe, with the cost of quantizing included. "
                 "It is marked est. unless both were measured",
         .number = [](const Row& row) { return row.hasVerdict() ? row.speedup->value : Number(); },
         .figure = [](const Row& row) { return speedupText(*row.speedup); }},
        {.title = "Verdict",
         .help = "Whether quantizing pays",
         .words =
             [](const Row& row) {
                 return row.speedup && !row.hasVerdict() ? "baseline" : verdictLabel(row);
             }},
        {.title = "Bound",
         .help = "The least time that the roofs allow",
         .number = [](const Row& row) { return row.bound ? row.bound->seconds : Number(); },
         .format = formatSeconds},
        {.title = "Limit", .help = "What accounts for most of the time", .words = limitWord},
        {.title = "vs Rafter",
         .help = "An imported time over Rafter's measurement of the same case, else its estimate",
         .number = againstReference,
         .format = formatRatio},
        {.title = "FLOP/B",
         .help = "Arithmetic intensity: FLOPs over compulsory bytes",
         .number = [](const Row& row) { return row.bytes > 0 ? row.intensity() : Number(); },
         .format = intensityText},
        {.title = "SQNR",
         .help = "Signal to quantization noise, against the unquantized product",
         .number = [](const Row& row) { return row.result ? row.result->sqnrDb : Number(); },
         .format = formatDecibels},
        {.title = "Count",
         .help = "How often a model runs it",
         .number = [](const Row& row) { return Number(row.workload.count); },
         .format = formatCount,
         .editedWord = "count"},
        {.title = "Status", .help = "Why there is no time", .words = statusText},
    };
    return columns;
}

std::vector<bool> filledColumnsOf(const std::vector<Row>& rows) {
    std::vector<bool> filled;
    for (const RowColumn& column : rowColumns()) {
        const auto hasValue = [&column](const Row& row) {
            return column.words ? !column.words(row).empty() : column.number(row).has_value();
        };
        filled.push_back(column.editedWord || std::ranges::any_of(rows, hasValue));
    }
    return filled;
}

void sortRows(std::vector<std::size_t>& indices, const std::vector<Row>& rows,
              const RowColumn& column, bool descending) {
    std::vector<std::optional<std::pair<double, std::string>>> keys(rows.size());
    for (const std::size_t index : indices) {
        if (!column.words) {
            if (const Number value = column.number(rows[index]))
                keys[index].emplace(*value, "");
        } else if (const std::string text = column.words(rows[index]); !text.empty()) {
            keys[index].emplace(0, naturalKey(text));
        }
    }
    std::ranges::stable_sort(indices, [&](std::size_t left, std::size_t right) {
        if (!keys[left] || !keys[right])
            return keys[left] && !keys[right];
        return descending ? *keys[right] < *keys[left] : *keys[left] < *keys[right];
    });
}

} // namespace rafter::gui
