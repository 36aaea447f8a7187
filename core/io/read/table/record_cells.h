#pragma once

#include "core/io/read/table/text_table.h"
#include "core/workload/words.h"

namespace rafter {

// One record of a table, and the workload that is being built from its cells.
struct RecordCells {
    const TextTable& table;
    const TableRecord& record;
    const std::vector<Word>& supplied; // the words that the user gave beside the file
    std::vector<std::string>& notes;
    SourceRow row{};

    std::string_view cell(std::string_view field) const { return table.cell(record, field); }
    bool has(std::string_view field) const { return !cell(field).empty(); }
    bool hasTaps() const;

    // The cell as a word's value. What is no number stays as it is: it may be a list or a range.
    std::string value(std::string_view field) const;
    // 1 for an empty cell. Throws InputError.
    std::int64_t integer(std::string_view field) const;

    // Does nothing if the value is empty, or the row has the word already.
    void add(const std::string& key, const std::string& text);
    std::string_view wordValue(std::string_view key) const;
};

} // namespace rafter
