#pragma once

#include "core/base/error.h"
#include "core/io/read/source.h"

#include <string_view>
#include <vector>

namespace rafter {

// What to tell the user of text that could not be decoded. Private to this folder.

// Adds a note, once, if the name has undecoded bytes.
void noteIfUndecoded(std::string_view name, const Source& source, std::vector<std::string>& notes);

// Call it in a handler: throws the error again, with the remedy if the encoding may be its cause.
[[noreturn]] void rethrowWithEncodingAdvice(const InputError& error, const Source& source);

} // namespace rafter
