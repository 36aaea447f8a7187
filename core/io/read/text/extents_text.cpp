#include "core/io/read/text/extents_text.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/text_search.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

std::vector<std::string> partsBetween(std::string text, std::string_view separators) {
    std::ranges::replace_if(
        text, [&](char letter) { return containsText(separators, {&letter, 1}); }, ' ');
    std::vector<std::string_view> parts = splitText(text, ' ');
    std::erase(parts, "");
    return {parts.begin(), parts.end()};
}

} // namespace

std::string extentsOfCell(std::string_view cell, std::string_view field,
                          const NumberStyle& numbers) {
    std::string text = lowerCase(cell);
    for (const std::string_view times : {"×", "*"})
        replaceAll(text, times, "x");
    if (containsText(text, "x")) {
        // Any other space stays, and is refused: without it two numbers would become one.
        text = joinText(partsBetween(text, "()[]"), " ");
        for (const std::string_view spaced : {" x", "x ", " ,", ", "})
            replaceAll(text, spaced, trimmed(spaced));
        return text;
    }
    const std::vector<std::string> parts = partsBetween(text, "()[],");
    if (parts.size() == 1) {
        const std::optional<double> number = numbers.read(parts[0], true);
        return number ? fmt::format("{:.0f}", *number) : parts[0];
    }
    if (parts.empty() || text.starts_with('(') || text.starts_with('['))
        return joinText(parts, "x");
    const std::optional<double> grouped = parseGroupedNumber(text, '.');
    if (grouped && parts[1].starts_with('0')) // no extent is written so, but "16,000" is
        return fmt::format("{}", *grouped);
    if (containsText(text, ",") || (grouped && parts[0] != parts[1]))
        throw InputError(
            fmt::format("{}='{}' is ambiguous. For one value an axis write 3x3 or (3,3); for one "
                        "number, no separator; for several cases, one row each.",
                        field, elided(cell, 40)));
    return joinText(parts, "x");
}

} // namespace rafter
