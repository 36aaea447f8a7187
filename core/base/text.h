#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Nothing here depends on the locale.
namespace rafter {

std::string_view trimmed(std::string_view text);
std::string lowerCase(std::string_view text);
std::vector<std::string_view> splitText(std::string_view text, char separator);
std::string joinText(const std::vector<std::string>& parts, std::string_view separator);

// Lower-case letters and digits, with one hyphen for each run of anything else between them.
std::string slugOf(std::string_view text);

// Appends `text` unless it is empty or already in the list.
void addOnce(std::vector<std::string>& texts, const std::string& text);

// The whole text must be the number. Empty on anything else, overflow and non-finite included.
std::optional<std::int64_t> parseInteger(std::string_view text);
// Also "32k" for 32 × 1024, and "1M" for 1024 × 1024, as context lengths are written.
std::optional<std::int64_t> parseSize(std::string_view text);
std::optional<double> parseNumber(std::string_view text);

// " Did you mean 'x'?" for the nearest of the candidates, or "" if none is near.
std::string didYouMean(std::string_view text, const std::vector<std::string>& candidates);

// Removes control codes except line breaks, so that text from a file or a worker cannot send
// commands to a terminal.
std::string withoutControlCodes(std::string_view text);

// At most `width` characters on one line, with an ellipsis in the middle and no control codes.
std::string elided(std::string_view text, std::size_t width);

// What stands in text for bytes that could not be decoded.
constexpr std::string_view undecoded = "\uFFFD";
// Replaces bytes that are not UTF-8 with `undecoded`, since JSON cannot carry them.
std::string validUtf8(std::string_view text);

} // namespace rafter
