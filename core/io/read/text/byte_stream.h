#pragma once

#include "core/io/read/source.h"

#include <memory>
#include <string_view>

namespace rafter {

// A source's bytes, a piece at a time, unpacked if they are gzipped. The source must outlive it.
class ByteStream {
public:
    explicit ByteStream(const Source& source);
    ~ByteStream();

    // Empty at the end. Valid until the next call.
    std::string_view next();

    std::size_t storedBytes() const; // before unpacking; 0 for a pipe
    double fractionRead() const;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace rafter
