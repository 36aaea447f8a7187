#pragma once

#include "core/analysis/row.h"
#include "core/io/write/table.h"

namespace rafter {

// The cost model's stages, merged in running order with those that only the library has.
NestedJson stagesJson(const Row& row);

} // namespace rafter
