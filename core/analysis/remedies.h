#pragma once

#include "core/analysis/explain.h"

// What to try about each thing that can limit a row. All take a row that has a bound.
namespace rafter {

struct Remedy {
    std::string text;
    std::vector<Trial> trials; // of what the text suggests, where words can say it
};

Remedy sideWorkRemedy(const Row& row); // empty unless casts and the like take much of the time
Remedy moreWorkRemedy(const Row& row, const std::string& cause);
Remedy shortfallRemedy(const Row& row); // for a time far below its roof
Remedy roofRemedy(const Row& row);      // for one near it

} // namespace rafter
