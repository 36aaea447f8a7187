#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

// Finding and replacing in text that is decoded already.
namespace rafter {

// Removes the first line from `text` and returns it, without its line end.
std::string_view takeLine(std::string_view& text);

void replaceAll(std::string& text, std::string_view from, std::string_view to);
bool containsText(std::string_view text, std::string_view part);
bool containsAny(std::string_view text, std::initializer_list<std::string_view> parts);
bool isOneOf(std::string_view text, std::initializer_list<std::string_view> choices);
bool hasDigit(std::string_view text);

// The lower-case letters and digits alone, so that "In Channels" equals "in_channels".
std::string squashed(std::string_view text);

// Whether the text is among the space-separated words of `list`.
bool isListed(std::string_view text, std::string_view list);

} // namespace rafter
