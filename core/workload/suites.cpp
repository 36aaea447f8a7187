#include "core/workload/suites.h"

#include "core/base/resources.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace rafter {

std::vector<Suite> allSuites() {
    std::vector<Suite> suites;
    for (const Resource& resource : allResources()) {
        if (!resource.path.starts_with("suites/"))
            continue;
        const std::string_view heading = resource.contents.substr(0, resource.contents.find('\n'));
        suites.push_back({std::filesystem::path(resource.path).stem().string(),
                          std::string(trimmed(heading.substr(1)))});
    }
    return suites;
}

std::vector<SourceRow> suiteRows(std::string_view name) {
    // Other tools spell these names with underscores.
    std::string spelling = lowerCase(name);
    std::ranges::replace(spelling, '_', '-');
    if (const auto text = findResource("suites/" + spelling + ".txt"))
        return readWordLines(*text, "suite " + spelling);
    Names names;
    for (const Suite& suite : allSuites())
        names.push_back(suite.name);
    throw InputError(fmt::format("Unknown suite '{}'.{} The suites are {}.", elided(name, 40),
                                 didYouMean(name, names), joinText(names, ", ")));
}

std::vector<SourceRow> readWordLines(std::string_view text, std::string_view sourceName) {
    std::vector<SourceRow> rows;
    int lineNumber = 0;
    for (std::string_view line : splitText(text, '\n')) {
        ++lineNumber;
        line = trimmed(line);
        if (line.empty() || line.starts_with('#'))
            continue;
        SourceRow& row = rows.emplace_back();
        row.place = fmt::format("{}, line {}", sourceName, lineNumber);
        try {
            row.line = splitWords(line);
        } catch (const InputError& error) {
            throw InputError(row.place + ": " + error.what());
        }
        for (Word& word : row.line.words) {
            if (word.key == "m" && word.value == "batch") {
                word.value = "1";
                row.rowsPerImage = 1;
            }
        }
    }
    return rows;
}

} // namespace rafter
