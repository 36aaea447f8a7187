#include "core/io/read/text/text_input.h"

#include "core/base/text.h"
#include "core/io/read/text/byte_stream.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>

namespace rafter {
namespace {

constexpr std::string_view codeFence = "```";

const char* wideEncodingOf(std::string_view bytes) {
    if (bytes.starts_with(std::string_view("\xFF\xFE\0\0", 4)))
        return "UTF-32";
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
        return "UTF-16";
    if (bytes.size() >= 4 && bytes[0] != 0 && bytes[1] == 0 && bytes[2] != 0 && bytes[3] == 0)
        return "UTF-16LE";
    if (bytes.size() >= 4 && bytes[0] == 0 && bytes[1] != 0 && bytes[2] == 0 && bytes[3] != 0)
        return "UTF-16BE";
    return nullptr;
}

// Empty unless all of it converts, but for a character that is cut off at the end.
std::optional<std::string> convertedToUtf8(std::string& bytes, const char* encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        return std::nullopt;
    std::string text(bytes.size() * 3, '\0');
    char* in = bytes.data();
    char* out = text.data();
    std::size_t inLeft = bytes.size();
    std::size_t outLeft = text.size();
    iconv(converter, &in, &inLeft, &out, &outLeft);
    iconv_close(converter);
    text.resize(text.size() - outLeft);
    return inLeft < 4 ? std::optional(std::move(text)) : std::nullopt;
}

std::string asUtf8(std::string bytes) {
    const char* encoding = wideEncodingOf(bytes);
    const auto isAscii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
    if (!encoding && (std::ranges::all_of(bytes, isAscii) || validUtf8(bytes) == bytes))
        return bytes;
    std::optional<std::string> text = convertedToUtf8(bytes, encoding ? encoding : "CP1252");
    return text ? std::move(*text) : validUtf8(bytes);
}

// The fence's lines stay, empty, so that line numbers hold.
void removeCodeFence(std::string& text) {
    if (!trimmed(text).starts_with(codeFence))
        return;
    const std::size_t start = text.find(codeFence);
    text.erase(start, text.find('\n', start) - start);
    if (trimmed(text).ends_with(codeFence))
        text.resize(text.rfind(codeFence));
}

} // namespace

std::string readBytes(const Source& source, std::size_t mostBytes) {
    ByteStream stream(source);
    limit::require(stream.storedBytes(), mostBytes, "bytes", source.name);
    std::string bytes;
    bytes.reserve(stream.storedBytes());
    for (std::string_view piece = stream.next(); !piece.empty(); piece = stream.next()) {
        limit::require(bytes.size() + piece.size(), mostBytes, "bytes", source.name);
        bytes += piece;
    }
    return bytes;
}

std::string readFirstBytes(const Source& source) {
    constexpr std::size_t enoughBytes = 1 << 22;
    ByteStream stream(source);
    std::string bytes;
    for (std::string_view piece = stream.next(); !piece.empty() && bytes.size() < enoughBytes;
         piece = stream.next())
        bytes += piece;
    return bytes;
}

std::string decodeText(std::string bytes) {
    constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
    if (bytes.starts_with(byteOrderMark))
        bytes.erase(0, byteOrderMark.size());
    std::string text = asUtf8(std::move(bytes));
    replaceAll(text, "\r\n", "\n");
    replaceAll(text, "\r", "\n");
    removeCodeFence(text);
    return text;
}

std::string readText(const Source& source, std::size_t mostBytes) {
    return decodeText(readBytes(source, mostBytes));
}

bool isWrappedText(std::string_view firstBytes) {
    return wideEncodingOf(firstBytes) || trimmed(firstBytes).starts_with(codeFence);
}

} // namespace rafter
