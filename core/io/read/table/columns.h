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
    // By workload word, or by the name of a part of one, such as "h" or "stride_w".
    std::map<std::string, FieldColumn, std::less<>> fields;
    std::vector<TimeColumn> times; // one, or one for each provider, recipe or pass
    std::vector<std::size_t> unknown;
    std::string repeated;         // a heading that appears twice, if any
    bool hasBackwardTime = false; // among the unknown ones

    bool has(std::string_view field) const { return fields.contains(field); }
};

Columns matchColumns(const Cells& header);

// How much the cells look like a header: 0 if not at all.
int headerScore(const Cells& cells);

} // namespace rafter
