#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rafter {

using Cells = std::vector<std::string>;

// Where a table starts, below any titles or program output.
struct CsvStart {
    std::size_t offset = 0;
    std::size_t line = 1;
    char separator = ','; // a space stands for any run of spaces
    Cells header;
};

// Splits each line that `mayBeHeader` at each separator, and returns the split with the highest
// score above 0. The first wins a tie, and at most `mostLines` such lines are tried.
std::optional<CsvStart> findCsvHeader(std::string_view text, std::size_t mostLines,
                                      const std::function<bool(std::string_view)>& mayBeHeader,
                                      const std::function<int(const Cells&)>& score);

// Visits the records below the header that have any content. Cells come trimmed, and without a
// spreadsheet's escapes. Throws InputError on a quote that is never closed.
void forEachCsvRecord(std::string_view text, const CsvStart& start, const std::string& sourceName,
                      const std::function<void(std::size_t line, Cells& cells)>& visit);

} // namespace rafter
