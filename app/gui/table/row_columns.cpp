#include "app/gui/table/row_columns.h"

#include <algorithm>

namespace rafter::gui {
namespace {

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

const std::vector<RowColumn>& rowColumns() {
    static const std::vector<RowColumn> columns = {
        {rowField("name"), "name"},
        {{"share", "Share", "The row's share of its step's time, on its device and in its recipe",
          Unit::Percent},
         nullptr,
         true},
        {rowField("shape"), ""},
        {rowField("recipe"), "recipe"},
        {rowField("device")},
        {rowField("provider")},
        {rowField("time_us")},
        {rowField("percent_of_roof")},
        {rowField("estimate_us")},
        {rowField("speedup")},
        {rowField("verdict")},
        {rowField("bound_us")},
        {rowField("limit")},
        {rowField("reference_ratio")},
        {rowField("intensity")},
        {rowField("sqnr_db")},
        {rowField("count"), "count"},
        {rowField("problem")}};
    return columns;
}

std::vector<bool> filledColumnsOf(const std::vector<Row>& rows, bool hasShares) {
    std::vector<bool> filled;
    for (const RowColumn& column : rowColumns()) {
        const auto hasValue = [&column](const Row& row) {
            return (!column.isNumber() || column.number(row)) && !column.text(row).empty();
        };
        filled.push_back(column.isShare ? hasShares
                                        : column.editedWord || std::ranges::any_of(rows, hasValue));
    }
    return filled;
}

void sortRows(std::vector<std::size_t>& indices, const std::vector<Row>& rows,
              const std::vector<float>& shares, const RowColumn& column, bool descending) {
    std::vector<std::optional<std::pair<double, std::string>>> keys(rows.size());
    for (const std::size_t index : indices) {
        if (column.isShare)
            keys[index] = shares[index] > 0
                              ? std::optional(std::pair<double, std::string>(shares[index], {}))
                              : std::nullopt;
        else if (const std::string text = column.text(rows[index]); !text.empty())
            keys[index] = column.isNumber()
                              ? std::pair(column.number(rows[index]).value_or(0), std::string())
                              : std::pair(0.0, naturalKey(text));
    }
    std::ranges::stable_sort(indices, [&](std::size_t left, std::size_t right) {
        if (!keys[left] || !keys[right])
            return keys[left] && !keys[right];
        return descending ? *keys[right] < *keys[left] : *keys[left] < *keys[right];
    });
}

} // namespace rafter::gui
