#pragma once

#include "core/base/text_search.h"
#include "core/io/read/input_limits.h"
#include "core/io/read/source.h"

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

} // namespace rafter
