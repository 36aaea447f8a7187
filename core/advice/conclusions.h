#pragma once

#include "core/analysis/rows.h"

namespace rafter {

// The lines under a table of rows: why the verdicts are what they are, where each layer gains,
// which lowering wins, and what the estimates rest on. A long table gets a few examples.
std::vector<std::string> conclusionsOf(const std::vector<Row>& rows);

} // namespace rafter
