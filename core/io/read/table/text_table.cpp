#include "core/io/read/table/text_table.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/omissions.h"
#include "core/io/read/table/json_records.h"
#include "core/io/read/text/text_input.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

std::optional<CsvStart> findTableStart(std::string_view text) {
    constexpr std::size_t mostTitleLines = 100;
    return findCsvHeader(text, mostTitleLines, [](std::string_view) { return true; }, headerScore);
}

// Tells the records of a table from what people and spreadsheets put between them.
class RecordFilter {
public:
    explicit RecordFilter(TextTable& table) : m_table(table) {}

    void add(std::size_t number, Cells& cells) {
        TableRecord record{number, std::move(cells)};
        if (record.cells == m_table.header || isRule(record.cells))
            return;
        if (const char* reason = whyNoData(record)) {
            const auto first = std::ranges::find_if_not(record.cells, &std::string::empty);
            m_skipped.add(reason, m_table.shortPlace(record) + ": " + elided(*first, 30));
            return;
        }
        fitToHeader(record);
        if (m_table.records.empty() && takeUnits(record))
            return;
        const std::size_t rows = m_table.records.size() + 1;
        limit::require(rows, limit::tableRows, "rows", m_table.sourceName);
        limit::require(rows * record.cells.size(), limit::tableCells, "cells", m_table.sourceName);
        m_table.records.push_back(std::move(record));
    }

    void finish() { m_skipped.appendTo(m_table.notes, "row", "rows"); }

private:
    static bool isRule(const Cells& cells) {
        return std::ranges::all_of(cells, [](const std::string& cell) {
            return cell.find_first_not_of("-=:+ ") == std::string::npos;
        });
    }

    bool holdsWords(const TableRecord& record) const {
        return containsText(m_table.cell(record, "workload"), "=");
    }

    // A total that nobody labelled.
    bool hasOnlyFlops(const TableRecord& record) const {
        return m_table.columns.has("flops") && m_table.columns.fields.size() > 3 &&
               !m_table.columns.has("bytes") &&
               std::ranges::all_of(m_table.columns.fields, [&](const auto& field) {
                   return (field.first == "flops") != m_table.cell(record, field.first).empty();
               });
    }

    const char* whyNoData(const TableRecord& record) const {
        const Cells& cells = record.cells;
        if (holdsWords(record) && !m_table.cell(record, "workload").starts_with('#'))
            return nullptr;
        const std::string& first = *std::ranges::find_if_not(cells, &std::string::empty);
        const auto isTotal = [](std::string_view cell) {
            return isListed(squashed(cell), "total totals grandtotal subtotal sum average mean");
        };
        if (isTotal(first) || isTotal(m_table.cell(record, "name")) || hasOnlyFlops(record))
            return "a total is no layer.";
        const bool namedFirst = m_table.cell(record, "name").data() == first.data();
        if (first.starts_with(namedFirst ? "# " : "#") && !isPlaceholder(first))
            return "a comment.";
        const bool alone = std::ranges::count(cells, "") + 1 == std::ssize(cells);
        const bool startsAsNumber = hasDigit(first.substr(0, 1));
        const bool isUnit = std::ranges::any_of(m_table.columns.times, [&](const TimeColumn& time) {
            return time.index < cells.size() && !cells[time.index].empty();
        });
        if (alone && !(isUnit && m_table.records.empty()) && m_table.header.size() > 1 &&
            !startsAsNumber && !m_table.isJson)
            return "a heading or remark, with no sizes.";
        return nullptr;
    }

    void fitToHeader(TableRecord& record) const {
        Cells& cells = record.cells;
        const std::size_t width = m_table.header.size();
        const bool aligned = m_table.separator == ' ';
        // pandas prints each row's index, under no heading.
        if (aligned && cells.size() == width + 1 &&
            cells[0] == std::to_string(m_table.records.size()))
            cells.erase(cells.begin());
        // An unquoted list in the words, as in "gemm m=1,2 n=8 k=8", is still one cell.
        if (width == 1 && holdsWords(record))
            cells = {joinText(cells, ",")};
        while (cells.size() > width && cells.back().empty())
            cells.pop_back();
        if (cells.size() > width || (aligned && cells.size() < width))
            throw InputError(fmt::format("{} has {} cells, but the header has {}. Put quotes "
                                         "around any cell that holds a '{}', such as a number "
                                         "with thousands separators.",
                                         m_table.place(record), cells.size(), width,
                                         m_table.separator));
        cells.resize(width);
    }

    bool takeUnits(const TableRecord& record) {
        if (m_table.isJson || std::ranges::any_of(record.cells, hasDigit))
            return false;
        for (TimeColumn& time : m_table.columns.times) {
            std::string unit = record.cells[time.index];
            std::erase_if(unit, [](char letter) { return containsText("()[]", {&letter, 1}); });
            if (!time.secondsPerUnit)
                time.secondsPerUnit = secondsPerUnit(unit);
        }
        m_skipped.add("a row of units, with no sizes.", m_table.shortPlace(record));
        return true;
    }

    TextTable& m_table;
    Omissions m_skipped;
};

void setHeader(TextTable& table, Cells header, std::string_view timeUnit) {
    table.header = std::move(header);
    table.columns = matchColumns(table.header);
    if (table.columns.times.empty() && !timeUnit.empty())
        takeUnknownAsTimes(table.header, timeUnit, table.columns);
    if (!table.columns.repeated.empty())
        throw InputError(fmt::format("{} has two columns named '{}'. Remove or rename one.",
                                     table.sourceName, elided(table.columns.repeated, 40)));
}

void learnNumberStyle(TextTable& table) {
    table.numbers = NumberStyle(table.separator);
    for (const TableRecord& record : table.records) {
        for (const auto& [field, column] : table.columns.fields) {
            if (column.type == ColumnType::Whole || column.type == ColumnType::Real)
                table.numbers.learn(record.cells[column.index], column.type == ColumnType::Whole);
        }
        for (const TimeColumn& time : table.columns.times)
            table.numbers.learn(splitOffUnit(record.cells[time.index]).first, false);
    }
}

} // namespace

std::string TextTable::shortPlace(const TableRecord& record) const {
    return fmt::format("{} {}", isJson ? "record" : "line", record.number);
}

std::string TextTable::place(const TableRecord& record) const {
    return sourceName + ", " + shortPlace(record);
}

std::string_view TextTable::cell(const TableRecord& record, std::string_view field) const {
    const auto found = columns.fields.find(field);
    if (found == columns.fields.end() || found->second.index >= record.cells.size())
        return {};
    const std::string& text = record.cells[found->second.index];
    return field != "name" && isPlaceholder(text) ? std::string_view() : text;
}

std::optional<Cells> findTableHeader(std::string_view text) {
    std::optional<CsvStart> start = findTableStart(text);
    return start ? std::optional(std::move(start->header)) : std::nullopt;
}

TextTable readTextTable(std::string_view text, const std::string& sourceName,
                        std::string_view timeUnit) {
    TextTable table{sourceName, startsAsJson(text)};
    RecordFilter filter(table);
    if (table.isJson) {
        JsonRecords json = readJsonRecords(text, sourceName);
        table.notes = std::move(json.notes);
        setHeader(table, std::move(json.keys), timeUnit);
        for (std::size_t index = 0; index < json.rows.size(); ++index)
            filter.add(index + 1, json.rows[index]);
    } else if (const std::optional<CsvStart> start = findTableStart(text)) {
        table.separator = start->separator;
        setHeader(table, start->header, timeUnit);
        forEachCsvRecord(text, *start, sourceName,
                         [&](std::size_t line, Cells& cells) { filter.add(line, cells); });
    } else {
        throw InputError(sourceName + " has no header row that names its columns, such as m,n,k.");
    }
    filter.finish();
    if (table.records.empty())
        failWithNotes(sourceName + " has no rows below its header.", table.notes);
    learnNumberStyle(table);
    return table;
}

bool startsAsJson(std::string_view text) {
    text = trimmed(text);
    while (text.starts_with("//") || text.starts_with("/*")) {
        const std::string_view closer = text[1] == '/' ? "\n" : "*/";
        const std::size_t end = text.find(closer, 2);
        text = end == text.npos ? std::string_view() : trimmed(text.substr(end + closer.size()));
    }
    if (text.starts_with('['))
        return trimmed(text.substr(1)).substr(0, 1).find_first_of("{[]/") == 0;
    return text.starts_with('{');
}

bool isPlaceholder(std::string_view cell) {
    constexpr std::size_t longest = 5;
    return cell.size() <= longest && isListed(lowerCase(cell), "n/a na #n/a nan null - -- – —");
}

std::pair<std::string_view, std::string_view> splitOffUnit(std::string_view cell) {
    const std::size_t end = cell.find_last_of("0123456789.") + 1;
    return {cell.substr(0, end), trimmed(cell.substr(end))};
}

} // namespace rafter
