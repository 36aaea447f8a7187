#pragma once

#include "core/analysis/row.h"

#include <functional>

namespace rafter::gui {

// A column has either `words`, or a `number` and the way to `format` it.
struct RowColumn {
    const char* title = "";
    const char* help = "";

    std::string (*words)(const Row& row) = nullptr;
    std::optional<double> (*number)(const Row& row) = nullptr;
    std::string (*format)(double value) = nullptr;
    std::string (*figure)(const Row& row) = nullptr; // for `format`, where it needs the row
    const char* editedWord = nullptr;                // "" edits the whole line of words

    std::string text(const Row& row) const;
};

const std::vector<RowColumn>& rowColumns();

std::vector<bool> filledColumnsOf(const std::vector<Row>& rows);

// Stable. Empty cells come last in both directions.
void sortRows(std::vector<std::size_t>& indices, const std::vector<Row>& rows,
              const RowColumn& column, bool descending);

} // namespace rafter::gui
