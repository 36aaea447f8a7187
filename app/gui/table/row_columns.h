#pragma once

#include "core/io/write/row_fields.h"

#include <functional>

namespace rafter::gui {

struct RowColumn : RowField {
    const char* editedWord = nullptr; // "" edits the whole line of words
    bool isShare = false;             // the share of the step's time, which Row does not hold
};

const std::vector<RowColumn>& rowColumns();

std::vector<bool> filledColumnsOf(const std::vector<Row>& rows, bool hasShares);

// A stable sort. Empty cells come last in both directions.
void sortRows(std::vector<std::size_t>& indices, const std::vector<Row>& rows,
              const std::vector<float>& shares, const RowColumn& column, bool descending);

} // namespace rafter::gui
