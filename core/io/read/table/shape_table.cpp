#include "core/io/read/table/shape_table.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/omissions.h"
#include "core/io/read/table/record_words.h"

#include <fmt/format.h>

namespace rafter {
namespace {

void noteIgnoredColumns(const TextTable& table, std::vector<std::string>& notes) {
    constexpr std::size_t mostListed = 12;
    if (table.columns.has("workload"))
        return;
    Names keys;
    for (const WordInfo& word : vocabulary()) {
        if (word.key.size() > 4 && !table.columns.has(word.key))
            keys.push_back(word.key);
    }
    std::vector<std::string> listed;
    std::string suggestion;
    for (const std::size_t index : table.columns.unknown) {
        const std::string& heading = table.header[index];
        if (isDerivedHeading(heading) || listed.size() > mostListed)
            continue;
        listed.push_back(listed.size() < mostListed ? "'" + elided(heading, 30) + "'" : "…");
        if (suggestion.empty() && heading.size() > 4)
            suggestion = didYouMean(heading, keys);
    }
    if (!listed.empty())
        notes.push_back(fmt::format("Ignored the column{} {}.{}", listed.size() > 1 ? "s" : "",
                                    joinText(listed, ", "), listed.size() == 1 ? suggestion : ""));
}

} // namespace

TableShapes readTableShapes(const TextTable& table, const std::vector<Word>& supplied) {
    TableShapes shapes{{}, {}, table.notes};
    Omissions skipped;
    for (const TableRecord& record : table.records) {
        try {
            std::optional<SourceRow> row = wordsOfRecord(table, record, supplied, shapes.notes);
            if (!row) {
                skipped.add("such a layer has no matrix product.", table.shortPlace(record));
                continue;
            }
            row->place = table.place(record);
            shapes.rows.push_back(std::move(*row));
            shapes.records.push_back(&record);
        } catch (const InputError& error) {
            throw InputError(table.place(record) + ": " + error.what());
        }
    }
    skipped.appendTo(shapes.notes, "row", "rows");
    noteIgnoredColumns(table, shapes.notes);
    if (table.columns.hasBackwardTime)
        shapes.notes.emplace_back(
            "A backward time fits no one pass. Give dgrad_ms and wgrad_ms, or training_ms for the "
            "forward pass and both gradients together.");
    if (shapes.rows.empty())
        failWithNotes(table.sourceName + " has no GEMM or convolution.", shapes.notes);
    return shapes;
}

} // namespace rafter
