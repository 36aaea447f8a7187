#include "core/io/write/aligned_table.h"

#include "core/base/text.h"
#include "core/base/text_fitting.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

namespace rafter {
namespace {

constexpr std::size_t gap = 2;

std::string displayText(const Cell& cell) {
    constexpr std::size_t widestCell = 400;
    if (const auto* text = std::get_if<std::string>(&cell))
        return elided(*text, widestCell);
    if (const auto* number = std::get_if<double>(&cell))
        return fmt::format("{:.6g}", *number);
    return std::holds_alternative<std::int64_t>(cell) ? jsonText(cell) : "";
}

class AlignedTable {
public:
    explicit AlignedTable(const Table& table)
        : m_columns(table.columns), m_widths(m_columns.size()), m_cuts(m_columns.size()) {
        for (const Column& column : m_columns)
            m_cells += displayText(column.name) + '\t';
        for (std::size_t index = 0; index < table.recordCount; ++index) {
            const std::vector<Cell> cells = table.record(index);
            for (std::size_t column = 0; column < m_widths.size(); ++column) {
                const std::string text = column < cells.size() ? displayText(cells[column]) : "";
                if (!text.empty())
                    m_widths[column] = std::max({m_widths[column], characterCount(text),
                                                 characterCount(m_columns[column].name)});
                m_cells.append(text) += '\t';
            }
        }
    }

    void fit(std::size_t room) {
        constexpr std::size_t widestName = 48;
        constexpr std::size_t comfortable = 26;
        constexpr std::size_t cramped = 14;
        const std::vector<std::size_t> wanted = m_widths;
        std::vector<std::size_t> natural = wanted;
        for (std::size_t column = 0; column < natural.size(); ++column) {
            if (m_columns[column].isName)
                natural[column] = std::min(natural[column], widestName);
        }
        // Text is narrowed afresh after each drop, so that it gets the room that was freed.
        for (std::size_t narrowest = comfortable;;) {
            m_widths = natural;
            if (narrowText(room, narrowest))
                break;
            const std::optional<std::size_t> spare = nextToDrop();
            if (narrowest != cramped && (!spare || m_columns[*spare].dropRank <= 0)) {
                narrowest = cramped;
            } else if (spare) {
                natural[*spare] = 0;
                m_dropped.push_back(m_columns[*spare].name);
            } else {
                break;
            }
        }
        for (std::size_t column = 0; column < wanted.size(); ++column) {
            if (m_columns[column].isName && m_widths[column] > 0 &&
                m_widths[column] < wanted[column])
                m_cuts[column] = cutDistinctly(textsOf(column), m_widths[column]);
        }
    }

    void write(std::ostream& stream, std::size_t room) const {
        std::vector<std::string_view> cells(m_widths.size());
        for (std::string_view rest = m_cells; !rest.empty();) {
            for (std::size_t column = 0; column < cells.size(); ++column) {
                cells[column] = takeCell(rest);
                if (const auto cut = m_cuts[column].find(cells[column]);
                    cut != m_cuts[column].end())
                    cells[column] = cut->second;
            }
            while (writeLine(stream, cells)) {
            }
        }
        if (!m_dropped.empty())
            stream << wrapped(fmt::format("(No room for {}.)", joinText(m_dropped, ", ")), room)
                   << '\n';
    }

private:
    static std::string_view takeCell(std::string_view& rest) {
        const std::string_view text = rest.substr(0, rest.find('\t'));
        rest.remove_prefix(text.size() + 1);
        return text;
    }

    std::vector<std::string_view> textsOf(std::size_t column) const {
        std::vector<std::string_view> texts;
        std::size_t index = 0;
        for (std::string_view rest = m_cells; !rest.empty(); ++index) {
            if (const std::string_view text = takeCell(rest); index % m_widths.size() == column)
                texts.push_back(text);
        }
        return texts;
    }

    std::size_t lineWidth() const {
        std::size_t total = 0;
        for (const std::size_t width : m_widths)
            total += width > 0 ? width + gap : 0;
        return total - std::min(total, gap);
    }

    // The widest column of text gives way first. Returns whether the table fits.
    bool narrowText(std::size_t room, std::size_t narrowest) {
        while (lineWidth() > room) {
            std::size_t* widest = nullptr;
            for (std::size_t column = 0; column < m_widths.size(); ++column) {
                if (!m_columns[column].alignRight &&
                    m_widths[column] > (widest ? *widest : narrowest))
                    widest = &m_widths[column];
            }
            if (!widest)
                return false;
            --*widest;
        }
        return true;
    }

    // Among equals the rightmost, and never the only one.
    std::optional<std::size_t> nextToDrop() const {
        std::optional<std::size_t> spare;
        std::size_t shown = 0;
        for (std::size_t column = 0; column < m_widths.size(); ++column) {
            if (m_widths[column] == 0)
                continue;
            ++shown;
            if (!spare || m_columns[column].dropRank >= m_columns[*spare].dropRank)
                spare = column;
        }
        return shown > 1 ? spare : std::nullopt;
    }

    // Takes what fits from each cell, and returns whether any has more.
    bool writeLine(std::ostream& stream, std::vector<std::string_view>& cells) const {
        std::string line;
        bool hasMore = false;
        for (std::size_t column = 0; column < cells.size(); ++column) {
            if (m_widths[column] == 0)
                continue;
            const std::string_view text = takeLine(cells[column], m_widths[column]);
            hasMore = hasMore || !cells[column].empty();
            const std::size_t padding = m_widths[column] - characterCount(text);
            const std::size_t before = m_columns[column].alignRight ? padding : 0;
            line.append(before, ' ').append(text).append(padding - before + gap, ' ');
        }
        stream << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
        return hasMore;
    }

    const std::vector<Column>& m_columns;
    std::vector<std::size_t> m_widths; // 0 for a column that is left out
    std::string m_cells;               // each ends with a tab, which displayed text never holds
    std::vector<NameCuts> m_cuts;
    std::vector<std::string> m_dropped;
};

} // namespace

void writeAligned(std::ostream& stream, const Table& table, std::size_t width) {
    if (table.recordCount == 0)
        return;
    AlignedTable aligned(table);
    aligned.fit(width);
    aligned.write(stream, width);
}

} // namespace rafter
