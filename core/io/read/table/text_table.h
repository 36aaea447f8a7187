#pragma once

#include "core/io/read/table/columns.h"
#include "core/io/read/text/number_text.h"

namespace rafter {

struct TableRecord {
    std::size_t number = 0; // its line, or its position among JSON records
    Cells cells;            // as many as the header has
};

// A CSV, TSV, Markdown or JSON table, without its titles, units, comments and totals.
struct TextTable {
    std::string sourceName;
    bool isJson = false;
    char separator = ',';
    Cells header;
    Columns columns;
    NumberStyle numbers;
    std::vector<TableRecord> records;
    std::vector<std::string> notes;

    std::string shortPlace(const TableRecord& record) const; // "line 3"
    std::string place(const TableRecord& record) const;      // "shapes.csv, line 3"

    // Empty if the table lacks that column, or the cell says "n/a" or the like.
    std::string_view cell(const TableRecord& record, std::string_view field) const;
};

// The header alone, if the start of a text has one.
std::optional<Cells> findTableHeader(std::string_view text);

// With a `timeUnit`, a table without a column of times gets takeUnknownAsTimes().
TextTable readTextTable(std::string_view text, const std::string& sourceName,
                        std::string_view timeUnit = {});

// Whether the text starts like a JSON object or an array of objects.
bool startsAsJson(std::string_view text);

// Whether a cell only says that it has no value.
bool isPlaceholder(std::string_view cell);

// "12.5 ms" as its number and its unit, which may be empty.
std::pair<std::string_view, std::string_view> splitOffUnit(std::string_view cell);

} // namespace rafter
