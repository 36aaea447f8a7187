#pragma once

#include "core/analysis/row.h"
#include "core/io/write/table.h"

namespace rafter {

// The model's stages, and among them, in the order run, those that only the library has.
NestedJson stagesJson(const Row& row);

} // namespace rafter
