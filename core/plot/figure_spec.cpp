#include "core/plot/figure_spec.h"

#include "core/base/text.h"
#include "core/workload/words.h"

#include <algorithm>

namespace rafter {

bool rowMatches(const Row& row, std::string_view search) {
    if (trimmed(search).empty())
        return true;
    std::string text = labelOf(row.workload) + ' ' + toWords(row.workload);
    if (row.device)
        text += ' ' + row.device->id + ' ' + row.device->name;
    if (row.result)
        text += ' ' + row.result->kernel + ' ' + row.result->provider;
    text = lowerCase(text);
    const std::string terms = lowerCase(search);
    return std::ranges::all_of(splitText(terms, ' '), [&](std::string_view term) {
        return text.find(trimmed(term)) != std::string::npos;
    });
}

} // namespace rafter
