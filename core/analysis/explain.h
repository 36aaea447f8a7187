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

// A workload that the diagnosis suggests.
struct Trial {
    std::string change; // "quantize=static"
    Workload workload;
};
std::vector<Trial> trialsFor(const Row& row);

// Caveats about the row's numbers: the worker's warnings, a point above its roof, a shape that
// needs padding, an estimate that assumes another library or a warm cache.
std::vector<std::string> caveats(const Row& row);

// The caveat that the time and the estimate come from different libraries, if they do.
std::string libraryCaveat(const Row& row);

// Why a product with a time has no speed-up. Empty if it has one.
std::string whyNoSpeedup(const Row& row);

} // namespace rafter
