#pragma once

#include "core/io/read/table/text_table.h"
#include "core/workload/words.h"

namespace rafter {

// The cell that gives a record's recipe, if any does.
std::string_view recipeCellOf(const TextTable& table, const TableRecord& record);

// The words that one record of a table stands for, or nothing for a layer such as pooling. Any
// convention that had to be applied goes to `notes`. Throws InputError, without the place.
std::optional<SourceRow> wordsOfRecord(const TextTable& table, const TableRecord& record,
                                       const std::vector<Word>& supplied,
                                       std::vector<std::string>& notes);

} // namespace rafter
