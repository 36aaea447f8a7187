#pragma once

#include <span>
#include <string>

namespace rafter::test {

inline std::string npyContents(const std::string& header, std::string_view data, char version = 1) {
    std::string contents = std::string("\x93NUMPY") + version + '\0';
    for (int byte = 0; byte < (version == 1 ? 2 : 4); ++byte)
        contents += static_cast<char>((header.size() + 1) >> (8 * byte));
    return contents.append(header).append("\n").append(data);
}

// `shape` is the inside of a Python tuple.
inline std::string npyOfFloats(const std::string& shape, std::span<const float> values) {
    return npyContents("{'descr': '<f4', 'fortran_order': False, 'shape': (" + shape + "), }",
                       {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

} // namespace rafter::test
