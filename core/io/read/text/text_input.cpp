#include "core/io/read/text/text_input.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/text_search.h"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <zlib.h>

#include <array>
#include <memory>
#include <utility>

namespace rafter {
namespace {

constexpr std::size_t pieceBytes = 1 << 16;
constexpr std::string_view codeFence = "```";

// zlib passes a file that is not gzipped through as it is.
class BytePieces {
public:
    BytePieces(const Source& source, std::size_t mostBytes)
        : m_source(source), m_mostBytes(mostBytes) {
        if (!source.text)
            m_file.reset(gzopen(source.path.c_str(), "rbe"));
        if (!source.text && !m_file)
            throw fileError("read", source.name);
        std::error_code isPipe;
        m_storedBytes = source.text ? source.text->size() : file_size(source.path, isPipe);
        limit::require(isPipe ? 0 : m_storedBytes, mostBytes, "bytes", source.name);
    }

    std::string_view next() {
        const std::string_view piece =
            m_file ? nextOfFile()
                   : std::string_view(*m_source.text).substr(m_givenBytes, pieceBytes);
        limit::require(m_givenBytes += piece.size(), m_mostBytes, "bytes", m_source.name);
        return piece;
    }

    double fractionRead() const {
        const auto taken = m_file ? static_cast<std::size_t>(gzoffset(m_file.get())) : m_givenBytes;
        return static_cast<double>(taken) /
               static_cast<double>(std::max<std::size_t>(m_storedBytes, 1));
    }

private:
    std::string_view nextOfFile() {
        const int count = gzread(m_file.get(), m_piece.data(), pieceBytes);
        int status = Z_OK;
        gzerror(m_file.get(), &status);
        if (status == Z_ERRNO)
            throw fileError("read", m_source.name);
        if (status != Z_OK)
            throw InputError(fmt::format("{} is a gzip file that is {}.", m_source.name,
                                         status == Z_BUF_ERROR ? "cut off" : "damaged"));
        return std::string_view(m_piece).substr(0, count);
    }

    const Source& m_source;
    std::size_t m_mostBytes;
    std::unique_ptr<gzFile_s, int (*)(gzFile)> m_file{nullptr, gzclose};
    std::string m_piece = std::string(pieceBytes, '\0');
    std::size_t m_storedBytes = 0;
    std::size_t m_givenBytes = 0;
};

// Excel on Windows still saves Windows-1252, and a table's numbers depend on these signs of it. Any
// other byte that is not UTF-8 stays undecoded, so that nothing is guessed.
void keepSignsOfNumbers(const void* context, UConverterToUnicodeArgs* output, const char* bytes,
                        std::int32_t count, UConverterCallbackReason reason, UErrorCode* status) {
    constexpr std::string_view signBytes = "\xB5\xA0\x92\xD7\xB1\x96\x97";
    constexpr std::u16string_view signs = u"µ\u00A0’×±–—";
    const std::size_t sign =
        reason == UCNV_ILLEGAL && count == 1 ? signBytes.find(*bytes) : std::string_view::npos;
    if (sign == std::string_view::npos)
        return UCNV_TO_U_CALLBACK_SUBSTITUTE(context, output, bytes, count, reason, status);
    *status = U_ZERO_ERROR;
    ucnv_cbToUWriteUChars(output, &signs[sign], 1, 0, status);
}

// A byte-order mark names the encoding; without one it is the given one, or UTF-8.
class Decoder {
public:
    Decoder(std::string_view firstBytes, const std::string& encoding) {
        UErrorCode status = U_ZERO_ERROR;
        const std::string start(firstBytes.substr(0, 4));
        const char* marked =
            ucnv_detectUnicodeSignature(start.data(), std::ssize(start), &m_markBytes, &status);
        m_from.adoptInstead(ucnv_open(marked             ? marked
                                      : encoding.empty() ? "UTF-8"
                                                         : encoding.c_str(),
                                      &status));
        if (encoding.empty())
            ucnv_setToUCallBack(m_from.getAlias(), keepSignsOfNumbers, nullptr, nullptr, nullptr,
                                &status);
        m_to.adoptInstead(ucnv_open("UTF-8", &status));
        if (U_FAILURE(status))
            throw InputError(fmt::format(
                "Unknown encoding '{}'. Name one such as windows-1252, shift_jis or utf-16le.",
                elided(encoding, 40)));
    }

    // A character that the piece cuts in two comes with the next.
    std::string_view decode(std::string_view piece) {
        constexpr std::size_t mostGrowth = 4;
        piece.remove_prefix(std::exchange(m_markBytes, 0));
        m_text.resize(mostGrowth * (piece.size() + 4));
        char* out = m_text.data();
        const char* in = piece.data();
        UErrorCode status = U_ZERO_ERROR;
        ucnv_convertEx(m_to.getAlias(), m_from.getAlias(), &out, out + m_text.size(), &in,
                       in + piece.size(), m_pivot.data(), &m_pivotRead, &m_pivotWritten,
                       m_pivot.data() + m_pivot.size(), false, piece.empty(), &status);
        return {m_text.data(), out};
    }

private:
    icu::LocalUConverterPointer m_from;
    icu::LocalUConverterPointer m_to;
    std::int32_t m_markBytes = 0;
    std::array<UChar, 1024> m_pivot{};
    UChar* m_pivotRead = m_pivot.data();
    UChar* m_pivotWritten = m_pivot.data();
    std::string m_text;
};

// The fence's lines stay, empty, so that line numbers hold.
void removeCodeFence(std::string& text) {
    if (!trimmed(text).starts_with(codeFence))
        return;
    const std::size_t start = text.find(codeFence);
    text.erase(start, text.find('\n', start) - start);
    if (trimmed(text).ends_with(codeFence))
        text.resize(text.rfind(codeFence));
}

std::string readUpTo(const Source& source, std::size_t enoughBytes, std::size_t mostBytes) {
    BytePieces pieces(source, mostBytes);
    std::string bytes;
    for (std::string_view piece; bytes.size() < enoughBytes && !(piece = pieces.next()).empty();)
        bytes += piece;
    return bytes;
}

} // namespace

std::string readBytes(const Source& source, std::size_t mostBytes) {
    return readUpTo(source, SIZE_MAX, mostBytes);
}

std::string readFirstBytes(const Source& source) {
    return readUpTo(source, 1 << 22, SIZE_MAX);
}

std::string decodeText(std::string_view bytes, const std::string& encoding) {
    Decoder decoder(bytes, encoding);
    std::string text;
    for (std::size_t at = 0; at < bytes.size(); at += pieceBytes)
        text += decoder.decode(bytes.substr(at, pieceBytes));
    text += decoder.decode("");
    replaceAll(text, "\r\n", "\n");
    replaceAll(text, "\r", "\n");
    removeCodeFence(text);
    return text;
}

std::string readText(const Source& source, std::size_t mostBytes) {
    return decodeText(readBytes(source, mostBytes), source.encoding);
}

std::function<std::string_view()> textPieces(const Source& source, std::size_t mostBytes,
                                             Progress progress) {
    const std::string start = readUpTo(source, pieceBytes, mostBytes);
    if (trimmed(start).starts_with(codeFence)) {
        return [text = readText(source), given = false]() mutable {
            return std::exchange(given, true) ? std::string_view() : text;
        };
    }
    return [pieces = std::make_shared<BytePieces>(source, mostBytes),
            decoder = std::make_shared<Decoder>(start, source.encoding),
            progress = std::move(progress)] {
        const std::string_view text = decoder->decode(pieces->next());
        if (progress)
            progress(pieces->fractionRead());
        return text;
    };
}

} // namespace rafter
