#pragma once

#include "core/io/read/table/text_table.h"
#include "core/workload/words.h"

namespace rafter {

struct TableShapes {
    std::vector<SourceRow> rows;
    std::vector<const TableRecord*> records; // the record that each row came from
    std::vector<std::string> notes;          // including the table's own notes
};

// `supplied` are the user's words, which may fill in for a column that is missing.
TableShapes readTableShapes(const TextTable& table, const std::vector<Word>& supplied);

} // namespace rafter
