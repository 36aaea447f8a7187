#include "core/io/read/table/record_cells.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/text/extents_text.h"
#include "core/io/read/word_lists.h"

#include <fmt/format.h>

namespace rafter {

void RecordCells::add(const std::string& key, const std::string& text) {
    if (!text.empty())
        addMissingWords(row.line.words, {{key, text}});
}

std::string RecordCells::value(std::string_view field) const {
    const std::string_view text = cell(field);
    if (text.empty())
        return {};
    const FieldColumn& column = table.columns.fields.find(field)->second;
    if (column.type == ColumnType::Extents)
        return extentsOfCell(text, field, table.numbers);
    if (column.type == ColumnType::Text)
        return std::string(text.ends_with(".0") && text.size() == 3 ? text.substr(0, 1) : text);
    const bool whole = column.type == ColumnType::Whole;
    if (const std::optional<double> number = table.numbers.read(text, whole); number && whole)
        return asWholeNumber(*number) ? fmt::format("{:.0f}", *number) : std::string(text);
    else if (number)
        return fmt::format("{}", *number * column.scale);
    if (table.separator != ',' && parseGroupedNumber(text, ','))
        throw InputError(fmt::format("{}='{}' is not a whole number.", field, elided(text, 40)));
    return std::string(
        text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text);
}

std::int64_t RecordCells::integer(std::string_view field) const {
    const std::string text = value(field);
    const std::optional<std::int64_t> number = text.empty() ? 1 : parseInteger(text);
    if (!number || *number < 1)
        throw InputError(
            fmt::format("{} must be one whole number above 0, not '{}'.", field, elided(text, 40)));
    return *number;
}

bool RecordCells::hasTaps() const {
    return has("kernel_h") || has("kernel_w") || hasDigit(cell("kernel").substr(0, 2));
}

std::string_view RecordCells::wordValue(std::string_view key) const {
    const Word* word = findWord(row.line.words, key);
    return word ? std::string_view(word->value) : std::string_view();
}

} // namespace rafter
