#include "core/io/write/row_table.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/device/device_json.h"
#include "core/io/write/row_fields.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace rafter {
namespace {

// The words in which rows with the same label and recipe differ: without them they would look
// alike.
std::set<std::string> distinguishingKeys(const std::vector<Row>& rows) {
    std::map<std::string, std::vector<Word>> firstWithLabel;
    std::set<std::string> keys;
    const auto addMissing = [&](const std::vector<Word>& words, const std::vector<Word>& others) {
        for (const Word& word : words) {
            const auto other = std::ranges::find(others, word.key, &Word::key);
            if (other == others.end() || other->value != word.value)
                keys.insert(word.key);
        }
    };
    for (const Row& row : rows) {
        const std::vector<Word> words = toWordLine(row.workload).words;
        const std::string label = fmt::format("{}\n{}\n{}", labelOf(row.workload),
                                              row.workload.recipe ? row.workload.recipe->name : "",
                                              row.device ? row.device->id : "");
        const std::vector<Word>& first = firstWithLabel.try_emplace(label, words).first->second;
        addMissing(words, first);
        addMissing(first, words);
    }
    for (const char* shownElsewhere : {"count", "flops", "bytes", "provider"})
        keys.erase(shownElsewhere);
    return keys;
}

std::string variantOf(const Workload& workload, const std::set<std::string>& keys) {
    if (keys.empty())
        return {};
    std::vector<std::string> parts;
    for (const Word& word : toWordLine(workload).words) {
        if (keys.contains(word.key))
            parts.push_back(word.key + "=" + word.value);
    }
    return joinText(parts, " ");
}

// A terminal has little room, so it leaves out what says nothing here.
bool isWorthItsRoom(const RowField& field, const Row& row, bool severalDevices) {
    return field.name == "device"        ? severalDevices
           : field.name == "count"       ? row.workload.count != 1
           : field.name == "estimate_us" ? !row.measuredSeconds() || row.isImported()
           : field.name == "speedup_against"
               ? row.hasVerdict() && row.baselineResult &&
                     (row.baselineResult->provider != row.result->provider ||
                      baselineName(row) != row.baseline().name)
           : field.name == "quality" ? !row.isDisturbed()
                                     : field.name != "verdict" || !row.speedup || row.hasVerdict();
}

Table terminalTable(const std::vector<Row>& rows) {
    // What tells the rows apart goes last, and the answer just before it.
    constexpr int identity = -2;
    constexpr int answer = -1;
    const bool oneLabel = rows.size() > 1 && std::ranges::all_of(rows, [&](const Row& row) {
                              return labelOf(row.workload) == labelOf(rows[0].workload);
                          });
    Table table{{droppable(oneLabel ? 1 : identity, nameColumn("workload")),
                 droppable(identity, nameColumn("with"))},
                rows.size()};
    // A time is always shown, so without a measurement the estimate stays.
    const int estimateRank =
        std::ranges::all_of(rows,
                            [](const Row& row) { return row.measuredSeconds() || !row.estimate; })
            ? 6
            : 0;
    const std::vector<std::pair<const char*, int>> dropRanks = {
        {"recipe", identity},   {"device", identity},
        {"provider", identity}, {"count", 7},
        {"intensity", 11},      {"limit", 5},
        {"bound_us", 8},        {"estimate_us", estimateRank},
        {"time_us", answer},    {"quality", 3},
        {"rate", 10},           {"percent_of_roof", 1},
        {"reference_ratio", 4}, {"speedup", answer},
        {"speedup_against", 2}, {"verdict", 0},
        {"sqnr_db", 9},         {"status", 0}};
    std::vector<const RowField*> fields;
    for (const auto& [name, dropRank] : dropRanks) {
        const RowField& field = *fields.emplace_back(&rowField(name));
        const bool isWord = field.title[1] >= 'a' && field.title[0] < 'a';
        table.columns.push_back({.name = isWord ? lowerCase(field.title) : std::string(field.title),
                                 .alignRight = field.isNumber(),
                                 .isName = field.name == "provider" || field.name == "device",
                                 .dropRank = dropRank});
    }
    const bool severalDevices = std::ranges::any_of(rows, [&](const Row& row) {
        return row.device && rows[0].device ? row.device->id != rows[0].device->id
                                            : row.device != rows[0].device;
    });
    table.record = [&rows, fields, keys = distinguishingKeys(rows),
                    severalDevices](std::size_t index) {
        const Row& row = rows[index];
        std::vector<Cell> cells = {labelOf(row.workload), variantOf(row.workload, keys)};
        for (const RowField* field : fields)
            cells.emplace_back(isWorthItsRoom(*field, row, severalDevices) ? field->text(row) : "");
        if (const auto* observer = std::get_if<ObserverSpec>(&row.workload.shape))
            cells[2] = nameOf(observer->type); // in place of a recipe
        return cells;
    };
    return table;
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

Table dataTable(const std::vector<Row>& rows, OutputFormat format) {
    Table table{.recordCount = rows.size()};
    std::vector<const RowField*> fields;
    for (const RowField& field : rowFields()) {
        if (field.value && (field.unit != Unit::Nested || format == OutputFormat::Json)) {
            fields.push_back(&field);
            table.columns.push_back({std::string(field.name), field.unit == Unit::Nested});
        }
    }
    table.columns.push_back({"device_info", true});
    table.record = [&rows, fields, describing = rowsThatDescribeDevices(rows)](std::size_t index) {
        std::vector<Cell> cells;
        cells.reserve(fields.size() + 1);
        for (const RowField* field : fields)
            cells.push_back(field->data(rows[index]));
        cells.push_back(describing.contains(index)
                            ? Cell(NestedJson{dumpJson(toJson(*rows[index].device))})
                            : Cell());
        return cells;
    };
    return table;
}

} // namespace

Table rowTable(const std::vector<Row>& rows, OutputFormat format) {
    return format == OutputFormat::Table ? terminalTable(rows) : dataTable(rows, format);
}

} // namespace rafter
