#pragma once

#include "core/io/write/table.h"
#include "core/plot/scenes.h"

namespace rafter {

// The numbers behind a figure, in base units: a record for each marker, then for its lines.
Table plottedTable(const SharedScene& scene);

} // namespace rafter
