#pragma once

#include "core/analysis/row.h"
#include "core/io/read/shapes.h"

namespace rafter {

// The layers that the rows describe, each listed once however many providers, runs or devices timed
// it. The notes say what was left out.
ShapeList modelOfRows(const std::vector<Row>& rows);

} // namespace rafter
