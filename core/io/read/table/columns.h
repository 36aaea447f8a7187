#pragma once

#include "core/io/read/table/csv.h"
#include "core/io/read/table/time_headings.h"

#include <map>

// What the columns of a table of shapes or timings mean, however they are spelt.
namespace rafter {

enum class ColumnType { Text, Whole, Real, Extents };

struct FieldColumn {
    std::size_t index = 0;
    ColumnType type = ColumnType::Text;
    double scale = 1; // 1e9 for "GFLOP"
};

struct Columns {
    // The key is a workload word, or names one axis of a word, such as "stride_w".
    std::map<std::string, FieldColumn, std::less<>> fields;
    std::vector<TimeColumn> times; // one, or one for each provider, recipe or pass
    std::vector<std::size_t> unknown;
    std::string repeated;         // a heading that appears twice, if any
    bool hasBackwardTime = false; // a column such as "bwd_ms" is among `unknown`

    bool has(std::string_view field) const { return fields.contains(field); }
};

Columns matchColumns(const Cells& header);

// For a table whose headings name no times, as Triton's perf_report writes them: each column that
// means nothing else holds one provider's times or rates, in this value of --time-unit.
void takeUnknownAsTimes(const Cells& header, std::string_view unit, Columns& columns);

// An index, or a result that people keep beside their shapes and do not expect to be read.
bool isDerivedHeading(const std::string& heading);

// How much the cells look like a header: 0 if not at all.
int headerScore(const Cells& cells);

} // namespace rafter
