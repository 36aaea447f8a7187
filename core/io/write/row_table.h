#pragma once

#include "core/analysis/row.h"
#include "core/io/write/table.h"

namespace rafter {

// For CSV and JSON, the documented output fields. For Table, the few that fit a terminal, with
// units. The table refers to `rows`, which must outlive it.
Table rowTable(const std::vector<Row>& rows, OutputFormat format);

} // namespace rafter
