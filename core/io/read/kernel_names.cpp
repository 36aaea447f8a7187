#include "core/io/read/kernel_names.h"

#include "core/base/text.h"
#include "core/base/text_search.h"

#include <algorithm>

namespace rafter {

std::string shortKernelName(std::string_view name) {
    constexpr std::size_t longestLabel = 60;
    std::string text(name.substr(name.starts_with("void ") ? 5 : 0));
    for (const std::string_view scope :
         {"(anonymous namespace)::", "<unnamed>::", "unnamed>::", "at::native::"})
        replaceAll(text, scope, "");
    int depth = 0;
    const auto arguments = std::ranges::find_if(text, [&](char letter) {
        depth += letter == '<' ? 1 : letter == '>' ? -1 : 0;
        return letter == '(' && depth == 0;
    });
    text.erase(arguments, text.end());
    // Templates often name the real work in their arguments, which come first.
    return text.size() > longestLabel ? elided(text.substr(0, longestLabel - 1), longestLabel) + "…"
                                      : elided(text, longestLabel);
}

} // namespace rafter
