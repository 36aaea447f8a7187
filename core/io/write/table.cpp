#include "core/io/write/table.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/io/write/aligned_table.h"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <ostream>

namespace rafter {
namespace {

// Whole numbers are written in full, so that FLOPs and bytes stay integers to a script.
void appendNumber(std::string& text, double value) {
    if (value == std::trunc(value) && std::abs(value) < 9e18)
        fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}"),
                       static_cast<std::int64_t>(value));
    else
        fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}"), value);
}

void appendCsvText(std::string& line, const std::string& text, const Column& column) {
    const bool formula = looksLikeFormula(text, column);
    const bool quoted =
        formula || trimmed(text) != text || text.find_first_of(",;\"\t\r\n") != std::string::npos;
    line += formula ? "\"'" : quoted ? "\"" : "";
    for (const char letter : text)
        line.append(letter == '"' ? 2 : 1, letter);
    line += quoted ? "\"" : "";
}

void writeCsv(std::ostream& stream, const Table& table) {
    const auto writeLine = [&](const std::vector<Cell>& cells) {
        std::string line;
        for (std::size_t index = 0; index < cells.size(); ++index) {
            if (table.columns[index].nested)
                continue;
            if (const auto* text = std::get_if<std::string>(&cells[index]))
                appendCsvText(line, *text, table.columns[index]);
            else if (const std::string value = jsonText(cells[index]); value != "null")
                line += value;
            line += ',';
        }
        if (!line.empty())
            line.back() = '\n';
        stream << line;
    };
    std::vector<Cell> header;
    header.reserve(table.columns.size());
    for (const Column& column : table.columns)
        header.emplace_back(column.name);
    writeLine(header);
    for (std::size_t index = 0; index < table.recordCount; ++index)
        writeLine(table.record(index));
}

void appendJson(std::string& json, const Cell& cell) {
    if (const auto* integer = std::get_if<std::int64_t>(&cell))
        json += std::to_string(*integer);
    else if (const auto* number = std::get_if<double>(&cell); number && std::isfinite(*number))
        appendNumber(json, *number);
    else if (const auto* text = std::get_if<std::string>(&cell))
        appendJsonString(json, *text);
    else if (const auto* nested = std::get_if<NestedJson>(&cell))
        json += nested->text;
    else
        json += "null";
}

void writeJson(std::ostream& stream, const Table& table) {
    std::vector<std::string> keys;
    keys.reserve(table.columns.size());
    for (const Column& column : table.columns)
        keys.push_back((keys.empty() ? "{" : ", ") + jsonText(column.name) + ": ");
    stream << '[';
    std::string line;
    for (std::size_t index = 0; index < table.recordCount; ++index) {
        line = index == 0 ? "\n" : ",\n";
        const std::vector<Cell> cells = table.record(index);
        for (std::size_t column = 0; column < cells.size(); ++column) {
            line += keys[column];
            appendJson(line, cells[column]);
        }
        stream << line << '}';
    }
    stream << "\n]\n";
}

} // namespace

Table tableOf(std::vector<Column> columns, std::vector<std::vector<Cell>> records) {
    const std::size_t count = records.size();
    return {std::move(columns), count,
            [held = std::move(records)](std::size_t index) { return held[index]; }};
}

void writeTable(std::ostream& stream, const Table& table, OutputFormat format) {
    if (format == OutputFormat::Json)
        writeJson(stream, table);
    else if (format == OutputFormat::Csv)
        writeCsv(stream, table);
    else
        writeAligned(stream, table, anyWidth);
}

bool looksLikeFormula(std::string_view text, const Column& column) {
    if (text.empty() || std::string_view("=+-@\t\r").find(text[0]) == std::string_view::npos)
        return false;
    const bool isSigned = text[0] == '+' || text[0] == '-';
    return !(column.alignRight && isSigned &&
             text.find_first_not_of("0123456789.%", 1) == std::string_view::npos);
}

std::string jsonText(const Cell& cell) {
    std::string json;
    appendJson(json, cell);
    return json;
}

NestedJson jsonObject(const std::vector<std::pair<std::string_view, Cell>>& fields) {
    std::string json = "{";
    json.reserve(fields.size() * 48);
    for (const auto& [key, value] : fields) {
        json += json.size() > 1 ? ", " : "";
        appendJsonString(json, key);
        json += ": ";
        appendJson(json, value);
    }
    return {std::move(json) + "}"};
}

NestedJson jsonArray(const std::vector<Cell>& items) {
    std::string json = "[";
    for (const Cell& item : items) {
        json += json.size() > 1 ? ", " : "";
        appendJson(json, item);
    }
    return {std::move(json) + "]"};
}

} // namespace rafter
