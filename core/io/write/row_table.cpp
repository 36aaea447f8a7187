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
    return elided(joinText(parts, " "), 48);
}

// A terminal has little room, so it leaves out what says nothing here.
bool isWorthItsRoom(const RowField& field, const Row& row, bool severalDevices) {
    return field.name == "device"        ? severalDevices
           : field.name == "count"       ? row.workload.count != 1
           : field.name == "estimate_us" ? !row.measuredSeconds() || row.isImported()
                                         : field.name != "verdict" || row.hasVerdict();
}

Table terminalTable(const std::vector<Row>& rows) {
    Table table{{{"workload"}, {"with"}}, rows.size()};
    std::vector<const RowField*> fields;
    for (const char* name : {"recipe", "device", "provider", "count", "intensity", "limit",
                             "bound_us", "estimate_us", "time_us", "rate", "percent_of_roof",
                             "reference_ratio", "speedup", "verdict", "sqnr_db", "status"}) {
        const RowField& field = *fields.emplace_back(&rowField(name));
        const bool isWord = field.title[1] >= 'a' && field.title[0] < 'a';
        table.columns.push_back(
            {isWord ? lowerCase(field.title) : std::string(field.title), false, field.isNumber()});
    }
    const bool severalDevices = std::ranges::any_of(rows, [&](const Row& row) {
        return row.device && rows[0].device ? row.device->id != rows[0].device->id
                                            : row.device != rows[0].device;
    });
    table.record = [&rows, fields, keys = distinguishingKeys(rows),
                    severalDevices](std::size_t index) {
        const Row& row = rows[index];
        std::vector<Cell> cells = {elided(labelOf(row.workload), 44),
                                   variantOf(row.workload, keys)};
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
