#pragma once

#include "core/io/read/table/text_table.h"
#include "core/workload/words.h"

namespace rafter {

struct TableShapes {
    std::vector<SourceRow> rows;
    std::vector<const TableRecord*> records; // the one behind each row
    std::vector<std::string> notes;          // the table's own included
};

// `supplied` are the user's words, which may fill in for a column that is missing.
TableShapes readTableShapes(const TextTable& table, const std::vector<Word>& supplied);

} // namespace rafter
