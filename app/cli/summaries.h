#pragma once

#include "core/analysis/rows.h"

namespace rafter {

// The lines under a table of rows: reasons, caveats and conclusions. Plain text.
std::vector<std::string> summaryLines(const std::vector<Row>& rows);

// Of those, the ones that a script's user must see too, on stderr.
std::vector<std::string> warningLines(const std::vector<Row>& rows);

} // namespace rafter
