#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace rafter {

// A file's contents without a copy. What cannot be mapped, such as a pipe, is read.
class MappedFile {
public:
    explicit MappedFile(const std::filesystem::path& path); // throws InputError

    std::string_view contents() const;

private:
    struct Unmap {
        std::size_t size;
        void operator()(char* start) const noexcept;
    };

    std::unique_ptr<char, Unmap> m_mapping;
    std::string m_copy;
};

} // namespace rafter
