#include "core/base/text_fitting.h"

#include "core/base/text.h"

#include <utf8.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>
#include <utility>

namespace rafter {
namespace {

// Each part keeps the separator that follows it.
std::vector<std::string_view> partsOf(std::string_view name) {
    std::vector<std::string_view> parts;
    while (!name.empty()) {
        parts.push_back(name.substr(0, std::min(name.find_first_of("/. :"), name.size() - 1) + 1));
        name.remove_prefix(parts.back().size());
    }
    return parts;
}

std::string withoutCommonParts(std::string_view name, std::size_t width,
                               const std::unordered_map<std::string_view, std::size_t>& uses) {
    std::vector<std::string_view> parts = partsOf(name);
    std::vector<std::size_t> order(parts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t index) { return uses.at(parts[index]); });
    order.pop_back();
    std::string text(name);
    for (auto next = order.begin(); next != order.end() && characterCount(text) > width; ++next) {
        parts[*next] = "…";
        text.clear();
        for (const std::string_view part : parts)
            text += part == "…" && text.ends_with(part) ? "" : part;
    }
    return elided(text, width);
}

} // namespace

std::size_t characterCount(std::string_view text) {
    return utf8::unchecked::distance(text.begin(), text.end());
}

std::string_view takeLine(std::string_view& text, std::size_t width) {
    if (text.size() <= width || characterCount(text) <= width)
        return std::exchange(text, {});
    const char* end = text.data();
    utf8::unchecked::advance(end, width);
    const std::size_t most = end - text.data();
    const std::size_t space = text.rfind(' ', most);
    const std::string_view line =
        text.substr(0, space == std::string_view::npos || space == 0 ? most : space);
    text = trimmed(text.substr(line.size()));
    return line;
}

std::string wrapped(std::string_view text, std::size_t width) {
    std::string lines;
    for (std::string_view paragraph : splitText(text, '\n')) {
        lines.append(takeLine(paragraph, width)) += '\n';
        while (!paragraph.empty())
            lines.append(takeLine(paragraph, width)) += '\n';
    }
    lines.pop_back();
    return lines;
}

NameCuts cutDistinctly(const std::vector<std::string_view>& names, std::size_t width) {
    std::unordered_map<std::string_view, std::size_t> uses;
    std::unordered_set<std::string> taken;
    for (const std::string_view name : names) {
        if (taken.emplace(name).second) {
            for (const std::string_view part : partsOf(name))
                ++uses[part];
        }
    }
    NameCuts cuts;
    std::size_t lastNumber = 1;
    for (const std::string_view name : names) {
        if (characterCount(name) <= width || cuts.contains(name))
            continue;
        const std::string plain = withoutCommonParts(name, width, uses);
        std::string cut = plain;
        while (!taken.insert(cut).second) {
            const std::string number = " #" + std::to_string(++lastNumber);
            cut = elided(plain, width - std::min(width, number.size())) + number;
        }
        cuts.emplace(name, std::move(cut));
    }
    return cuts;
}

} // namespace rafter
