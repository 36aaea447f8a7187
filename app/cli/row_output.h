#pragma once

#include "app/cli/command.h"
#include "core/analysis/rows.h"

namespace rafter {

// Prints the rows to stdout. A table is printed after its one-sentence answer (or `preface`, if
// given) and before its caveats.
void printRows(const std::vector<Row>& rows, const Arguments& arguments, const Names& preface = {});

// 1 if a row failed or was incorrect, else 0.
int exitStatusOf(const std::vector<Row>& rows);

} // namespace rafter
