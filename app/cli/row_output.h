#pragma once

#include "app/cli/command.h"
#include "core/analysis/rows.h"

namespace rafter {

// Rows to stdout; with a table, their caveats and summaries too.
void printRows(const std::vector<Row>& rows, const Arguments& arguments);

// 1 if a row failed or was incorrect, else 0.
int exitStatusOf(const std::vector<Row>& rows);

} // namespace rafter
