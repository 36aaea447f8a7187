#include "core/io/read/table/csv.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/text/text_input.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

std::string cleanedCell(std::string cell) {
    if (std::ranges::any_of(cell, [](char byte) { return static_cast<signed char>(byte) <= 0; })) {
        for (const std::string_view space : {"\u00A0", "\u202F", "\u2009"})
            replaceAll(cell, space, " ");
        for (const std::string_view invisible : {"\uFEFF", "\u200B"})
            replaceAll(cell, invisible, "");
        std::erase(cell, '\0');
    }
    const std::string_view text = trimmed(cell);
    if (text.size() >= 2 && text[0] == '\'' && containsText("=+-@", text.substr(1, 1)))
        return std::string(text.substr(1));
    if (text.size() >= 3 && text.starts_with("=\"") && text.ends_with('"'))
        return std::string(text.substr(2, text.size() - 3));
    return std::string(text);
}

// Takes a line at a time, so that each record's line is known and nothing throws through libcsv.
class RecordParser {
public:
    explicit RecordParser(char separator) : m_separator(separator) {
        csv_init(&m_parser, CSV_REPALL_NL);
        csv_set_delim(&m_parser, static_cast<unsigned char>(separator));
        csv_set_space_func(&m_parser, [](unsigned char letter) { return letter == ' ' ? 1 : 0; });
        csv_set_blk_size(&m_parser, 1 << 16);
    }
    RecordParser(const RecordParser&) = delete;
    RecordParser& operator=(const RecordParser&) = delete;
    ~RecordParser() { csv_free(&m_parser); }

    // Whether the line completed a record.
    bool addLine(std::string_view line) {
        if (m_complete)
            m_cells.clear();
        m_complete = false;
        for (const std::string_view piece : {line, std::string_view("\n")})
            csv_parse(&m_parser, piece.data(), piece.size(), onCell, onRecord, this);
        return m_complete;
    }

    Cells& cells() { return m_cells; }

private:
    static void onCell(void* bytes, std::size_t size, void* self) {
        auto& parser = *static_cast<RecordParser*>(self);
        if ((size > 0 || parser.m_separator != ' ') && parser.m_cells.size() <= limit::tableColumns)
            parser.m_cells.push_back(size > 0 ? cleanedCell({static_cast<const char*>(bytes), size})
                                              : "");
    }
    static void onRecord(int, void* self) { static_cast<RecordParser*>(self)->m_complete = true; }

    csv_parser m_parser{};
    char m_separator;
    Cells m_cells;
    bool m_complete = true;
};

// A header cell may be wrapped over a few lines.
Cells firstRecord(std::string_view text, char separator) {
    constexpr int mostHeaderLines = 20;
    RecordParser parser(separator);
    for (int line = 0; line < mostHeaderLines && !text.empty(); ++line) {
        if (parser.addLine(takeLine(text)))
            return std::move(parser.cells());
    }
    return {};
}

bool opensBracket(const std::string& cell) {
    return std::ranges::count(cell, '(') > std::ranges::count(cell, ')');
}

// In aligned text, "cuBLAS (ms)" is one heading.
Cells withRemarksJoined(Cells cells) {
    Cells joined;
    for (std::string& cell : cells) {
        if (!joined.empty() && (cell.starts_with('(') || cell.starts_with('[')))
            joined.back().append(" ").append(cell);
        else
            joined.push_back(std::move(cell));
    }
    return joined;
}

} // namespace

std::optional<CsvStart> findCsvHeader(std::string_view text, std::size_t mostLines,
                                      const std::function<bool(std::string_view)>& mayBeHeader,
                                      const std::function<int(const Cells&)>& score) {
    std::optional<CsvStart> best;
    int bestScore = 0;
    std::string_view rest = text;
    for (std::size_t number = 1; !rest.empty() && mostLines > 0; ++number) {
        const std::size_t offset = text.size() - rest.size();
        const std::string_view line = takeLine(rest);
        if (trimmed(line).empty() || !mayBeHeader(line))
            continue;
        --mostLines;
        for (const char separator : {',', '\t', ';', '|', ':', ' '}) {
            if (separator != ',' && line.find(separator) == std::string_view::npos)
                continue;
            // Spaces split a header such as "time (us), m" too, but never better than its commas.
            if (separator == ' ' && containsAny(line, {",", "\t", ";", "|", "="}))
                continue;
            Cells cells = firstRecord(text.substr(offset), separator);
            // The commas in "(M, N, K);time" are within one heading.
            if (separator == ',' && containsAny(line, {";", "\t", "|"}) &&
                std::ranges::any_of(cells, opensBracket))
                continue;
            if (separator == ' ')
                cells = withRemarksJoined(std::move(cells));
            if (const int points = score(cells); points > bestScore) {
                bestScore = points;
                best = CsvStart{offset, number, separator, std::move(cells)};
            }
        }
    }
    return best;
}

void forEachCsvRecord(std::string_view text, const CsvStart& start, const std::string& sourceName,
                      const std::function<void(std::size_t line, Cells& cells)>& visit) {
    text.remove_prefix(start.offset);
    RecordParser parser(start.separator);
    std::size_t recordLine = start.line;
    std::size_t number = start.line;
    for (; !text.empty(); ++number) {
        if (!parser.addLine(takeLine(text)))
            continue;
        Cells& cells = parser.cells();
        limit::require(cells.size(), limit::tableColumns, "columns", sourceName);
        if (recordLine != start.line && !std::ranges::all_of(cells, &std::string::empty))
            visit(recordLine, cells);
        recordLine = number + 1;
    }
    if (recordLine != number)
        throw InputError(fmt::format("{}, line {}: a quote opens here and is never closed.",
                                     sourceName, recordLine));
}

} // namespace rafter
