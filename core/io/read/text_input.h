#pragma once

#include "core/io/read/input_limits.h"
#include "core/io/read/source.h"

#include <initializer_list>
#include <string_view>

// The one place where bytes become text. All of it throws InputError.
namespace rafter {

std::string readBytes(const Source& source, std::size_t mostBytes = limit::textBytes);

// Enough to recognize a format, even after a program's own output.
std::string readFirstBytes(const Source& source);

// UTF-8 with \n line ends, from UTF-8, UTF-16 or Excel's Windows-1252, without a code fence.
std::string decodeText(std::string bytes);
std::string readText(const Source& source, std::size_t mostBytes = limit::textBytes);

// Whether the bytes need decodeText before they can be streamed as JSON.
bool isWrappedText(std::string_view firstBytes);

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
