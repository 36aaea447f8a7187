#pragma once

#include "core/analysis/row.h"

// A row in plain words, for the inspector, reports and the command line. Plain text, never markup.
namespace rafter {

// "2 × 4,096 × 4,096 × 4,096 = 137,438,953,472"
std::string flopsArithmetic(const Row& row);

// One line for each stage: what it reads and writes.
std::vector<std::string> bytesArithmetic(const Row& row);

// What limits the row, and what to try.
std::string diagnosis(const Row& row);

// The worker's warnings, and why a point lies above its roof or was measured with another library
// than its estimate assumes.
std::vector<std::string> caveats(const Row& row);

} // namespace rafter
