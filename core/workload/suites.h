#pragma once

#include "core/workload/words.h"

// Named shape sets: resources/suites/NAME.txt, a "# summary" line and then one line of words a row.
namespace rafter {

struct Suite {
    std::string name;
    std::string summary;
};

std::vector<Suite> allSuites();
std::vector<SourceRow>
suiteRows(std::string_view name); // throws InputError, suggesting the nearest

// One row for each line of words. Blank lines and # comments are skipped; `m=batch` marks a
// classifier, whose rows are the images.
std::vector<SourceRow> readWordLines(std::string_view text, std::string_view sourceName);

} // namespace rafter
