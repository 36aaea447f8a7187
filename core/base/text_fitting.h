#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

// Fitting UTF-8 text into a width, which counts characters and is above 0.

namespace rafter {

std::size_t characterCount(std::string_view text);

// Removes the first line from `text`, broken at a space if there is one.
std::string_view takeLine(std::string_view& text, std::size_t width);
std::string wrapped(std::string_view text, std::size_t width);

// Shortens each name that is too long. The parts that most names share are dropped first, and the
// results stay distinct.
using NameCuts = std::unordered_map<std::string_view, std::string>;
NameCuts cutDistinctly(const std::vector<std::string_view>& names, std::size_t width);

} // namespace rafter
