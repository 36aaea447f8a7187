#pragma once

#include "core/io/read/benchmark/benchmark_case.h"

// The two layouts of benchmarks' output: a table with a header, and TunableOp's lines.
namespace rafter {

bool hasBenchmarkTable(std::string_view text);
BenchmarkOutput readBenchmarkTable(std::string text, const std::string& sourceName,
                                   const std::string& timeUnit);

bool isTunableOpOutput(std::string_view text);
BenchmarkOutput readTunableOpOutput(std::string_view text, const std::string& sourceName);

} // namespace rafter
