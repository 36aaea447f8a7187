#pragma once

#include "core/base/progress.h"
#include "core/io/read/input_limits.h"
#include "core/io/read/source.h"

#include <string_view>

namespace rafter {

// The one place where a source becomes bytes, unpacked if it is gzipped, and bytes become text.
// Every function here may throw InputError.

std::string readBytes(const Source& source, std::size_t mostBytes = limit::textBytes);
// Reads enough to recognize a format, even after a program's own output.
std::string readFirstBytes(const Source& source);

// UTF-8 with \n line ends, and without a code fence. Bytes that the encoding lacks become
// `undecoded`.
std::string decodeText(std::string_view bytes, const std::string& encoding = {});
std::string readText(const Source& source, std::size_t mostBytes = limit::textBytes);

// Each call gives the next piece in UTF-8, valid until the next call, and an empty one at the end.
std::function<std::string_view()> textPieces(const Source& source, std::size_t mostBytes,
                                             Progress progress);

} // namespace rafter
