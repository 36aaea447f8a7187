#pragma once

#include "core/estimate/calibrate.h"
#include "core/io/write/table.h"

namespace rafter {

// The cross-validated error of each fit. Fractions in CSV and JSON, and percentages in a table.
Table calibrationTable(const CalibrationOutcome& outcome, OutputFormat format);

} // namespace rafter
