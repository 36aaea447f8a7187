#include "core/io/read/text/byte_stream.h"

#include "core/base/error.h"

#include <fmt/format.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace rafter {

struct ByteStream::State {
    static constexpr std::size_t pieceBytes = 1 << 16;

    const Source& source;
    std::ifstream file;
    std::size_t storedBytes = 0;
    std::size_t position = 0;
    std::string stored;
    std::string unpacked;
    z_stream zlib{};
    bool gzipped = false;
    bool memberEnded = false;

    [[noreturn]] void failToRead() const {
        throw InputError(fmt::format("Cannot read {}: {}.", source.name, std::strerror(errno)));
    }

    std::string_view nextStored() {
        std::string_view piece;
        if (source.text) {
            piece = std::string_view(*source.text).substr(position, pieceBytes);
        } else {
            stored.resize(pieceBytes);
            if (file.read(stored.data(), pieceBytes).bad())
                failToRead();
            piece = std::string_view(stored).substr(0, file.gcount());
        }
        position += piece.size();
        return piece;
    }

    void offer(std::string_view piece) {
        zlib.next_in = reinterpret_cast<const Bytef*>(piece.data());
        zlib.avail_in = static_cast<uInt>(piece.size());
    }

    std::string_view nextUnpacked() {
        unpacked.resize(pieceBytes);
        zlib.next_out = reinterpret_cast<Bytef*>(unpacked.data());
        zlib.avail_out = pieceBytes;
        while (zlib.avail_out == pieceBytes) {
            if (zlib.avail_in == 0)
                offer(nextStored());
            // Members may follow one another; anything else after one is padding.
            if (memberEnded && (zlib.avail_in == 0 || *zlib.next_in != 0x1f))
                return {};
            if (memberEnded)
                inflateReset(&zlib);
            const int status = inflate(&zlib, Z_NO_FLUSH);
            memberEnded = status == Z_STREAM_END;
            if (status != Z_OK && !memberEnded)
                throw InputError(fmt::format("{} is a gzip file that is {}.", source.name,
                                             status == Z_BUF_ERROR ? "cut off" : "damaged"));
        }
        return std::string_view(unpacked).substr(0, pieceBytes - zlib.avail_out);
    }
};

ByteStream::ByteStream(const Source& source) : m_state(new State{source}) {
    if (source.text) {
        m_state->storedBytes = source.text->size();
        return;
    }
    m_state->file.open(source.path, std::ios::binary);
    if (!m_state->file)
        m_state->failToRead();
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(source.path, error);
    m_state->storedBytes = error ? 0 : size;
}

ByteStream::~ByteStream() {
    if (m_state->gzipped)
        inflateEnd(&m_state->zlib);
}

std::string_view ByteStream::next() {
    State& state = *m_state;
    if (!state.gzipped) {
        const bool atStart = state.position == 0;
        const std::string_view piece = state.nextStored();
        if (!atStart || !piece.starts_with("\x1f\x8b"))
            return piece;
        constexpr int gzipWindow = MAX_WBITS + 16;
        if (inflateInit2(&state.zlib, gzipWindow) != Z_OK)
            throw std::bad_alloc();
        state.gzipped = true;
        state.offer(piece);
    }
    return state.nextUnpacked();
}

std::size_t ByteStream::storedBytes() const {
    return m_state->storedBytes;
}

double ByteStream::fractionRead() const {
    const auto total = static_cast<double>(std::max<std::size_t>(m_state->storedBytes, 1));
    return std::min(1.0, static_cast<double>(m_state->position) / total);
}

} // namespace rafter
