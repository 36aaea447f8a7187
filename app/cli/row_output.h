#pragma once

#include "app/cli/command.h"
#include "core/analysis/rows.h"

namespace rafter {

// Rows to stdout. A table comes after its answer, or the preface in its place, and before its
// caveats.
void printRows(const std::vector<Row>& rows, const Arguments& arguments, const Names& preface = {});

// 1 if a row failed or was incorrect, else 0.
int exitStatusOf(const std::vector<Row>& rows);

} // namespace rafter
