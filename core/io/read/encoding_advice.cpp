#include "core/io/read/encoding_advice.h"

#include "core/base/text.h"
#include "core/base/text_search.h"

#include <fmt/format.h>

namespace rafter {
namespace {

std::string encodingAdvice(const Source& source, std::string_view example) {
    return fmt::format(
        "is not {} text. Name its encoding, as in --encoding {} or under Encoding in the window.",
        source.encoding.empty() ? "UTF-8" : elided(source.encoding, 40), example);
}

} // namespace

void noteIfUndecoded(std::string_view name, const Source& source, std::vector<std::string>& notes) {
    if (containsText(name, undecoded))
        addOnce(notes, fmt::format("Some names cannot be decoded, and show {}: {} {}", undecoded,
                                   source.name, encodingAdvice(source, "windows-1252")));
}

void rethrowWithEncodingAdvice(const InputError& error, const Source& source) {
    if (containsText(error.what(), undecoded))
        throw InputError(
            fmt::format("{} The file {}", error.what(), encodingAdvice(source, "windows-1252")));
    throw;
}

} // namespace rafter
