#pragma once

#include "core/base/error.h"
#include "core/io/read/source.h"

#include <string_view>
#include <vector>

namespace rafter {

// Messages about text that could not be decoded. Private to this folder.

// Adds a note, once, if the name has undecoded bytes.
void noteIfUndecoded(std::string_view name, const Source& source, std::vector<std::string>& notes);

// Call this in a catch block. It rethrows the error, and suggests --encoding if that may help.
[[noreturn]] void rethrowWithEncodingAdvice(const InputError& error, const Source& source);

} // namespace rafter
