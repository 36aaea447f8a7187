#pragma once

#include "core/io/read/benchmark/benchmark_case.h"

namespace rafter {

// The columns of one program's table. Headings are patterns for findHeading().
struct BenchmarkTool {
    const char* name;
    const char* signature; // the headings that its table always has, and others do not
    const char* sizes;     // "m=n n=m": each word, and the heading that gives it
    const char* times;     // the headings of its times; each, less the ending of a *, is a provider
    const char* unit;
    // Adds what the sizes do not say, such as the recipe. Throws InputError to skip the case.
    void (*complete)(const BenchmarkRecord& record, BenchmarkCase& read);
    const char* note = "";
    bool triesManyKernels = false;
};

// The first whose signature fits applies.
const std::vector<BenchmarkTool>& benchmarkTools();

} // namespace rafter
