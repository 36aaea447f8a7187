#include "core/io/read/tensor/mapped_file.h"

#include "core/base/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace rafter {

MappedFile::MappedFile(const std::filesystem::path& path) : m_mapping(nullptr, Unmap{0}) {
    std::error_code notRegular;
    const std::size_t size = std::filesystem::file_size(path, notRegular);
    const int descriptor = notRegular ? -1 : open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        close(descriptor);
        if (start != MAP_FAILED)
            m_mapping = {static_cast<char*>(start), Unmap{size}};
    }
    if (!m_mapping)
        m_copy = readFile(path); // which also names the reason if it cannot be opened
}

std::string_view MappedFile::contents() const {
    return m_mapping ? std::string_view(m_mapping.get(), m_mapping.get_deleter().size) : m_copy;
}

void MappedFile::Unmap::operator()(char* start) const noexcept {
    munmap(start, size);
}

} // namespace rafter
