#pragma once

#include "core/analysis/explain.h"

// What to try about each thing that can limit a row. Every function needs a row that has a bound.
namespace rafter {

struct Remedy {
    std::string text;
    std::vector<Trial> trials; // the suggestions that can be written as workloads
};

Remedy sideWorkRemedy(const Row& row); // empty unless casts and the like take much of the time
Remedy moreWorkRemedy(const Row& row, const std::string& cause);
Remedy shortfallRemedy(const Row& row); // for a time far below its roof
Remedy roofRemedy(const Row& row);      // for a time near its roof

} // namespace rafter
