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

// Of the lines that `mayBeHeader`, and of all separators, the first pair with the highest score
// above 0. It gives up after `mostLines` such lines.
std::optional<CsvStart> findCsvHeader(std::string_view text, std::size_t mostLines,
                                      const std::function<bool(std::string_view)>& mayBeHeader,
                                      const std::function<int(const Cells&)>& score);

// Visits the records below the header that have any content. Cells come trimmed, and without a
// spreadsheet's escapes. Throws InputError on a quote that is never closed.
void forEachCsvRecord(std::string_view text, const CsvStart& start, const std::string& sourceName,
                      const std::function<void(std::size_t line, Cells& cells)>& visit);

} // namespace rafter
