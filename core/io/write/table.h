#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// Records as an aligned table, CSV or JSON. Text stays text in each.
namespace rafter {

enum class OutputFormat { Table, Csv, Json };

// An array or object, already serialized. CSV and tables leave its column out.
struct NestedJson {
    std::string text;
};

using Cell = std::variant<std::monostate, std::int64_t, double, std::string, NestedJson>;

struct Column {
    std::string name;
    bool nested = false;
    bool alignRight = false;
    // When the terminal is too narrow, names are shortened and other text is wrapped. Then columns
    // are dropped, the highest dropRank first.
    bool isName = false;
    int dropRank = 0;
};

inline Column numberColumn(std::string name) {
    return {.name = std::move(name), .alignRight = true};
}

inline Column nameColumn(std::string name) {
    return {.name = std::move(name), .isName = true};
}

inline Column droppable(int rank, Column column) {
    column.dropRank = rank;
    return column;
}

// Records are made one at a time, so that a million of them need not be held.
struct Table {
    std::vector<Column> columns;
    std::size_t recordCount = 0;
    std::function<std::vector<Cell>(std::size_t index)> record;
};

Table tableOf(std::vector<Column> columns, std::vector<std::vector<Cell>> records);

void writeTable(std::ostream& stream, const Table& table, OutputFormat format);

// Whether a spreadsheet might run the text as a formula. In a column of numbers, "+5.0%" is only a
// number.
bool looksLikeFormula(std::string_view text, const Column& column);

std::string jsonText(const Cell& cell);
NestedJson jsonObject(const std::vector<std::pair<std::string_view, Cell>>& fields);
NestedJson jsonArray(const std::vector<Cell>& items);

inline Cell flagCell(bool flag) {
    return std::int64_t{flag ? 1 : 0};
}

// Null for what is absent or empty.
inline Cell optionalCell(const std::optional<double>& value, double factor = 1) {
    return value ? Cell(*value * factor) : Cell();
}
inline Cell textCell(const std::string& text) {
    return text.empty() ? Cell() : Cell(text);
}

} // namespace rafter
