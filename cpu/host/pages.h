#pragma once

#include <cstddef>
#include <cstdint>

namespace rafter::cpu {

// Zeroed memory straight from the system, in huge pages where it grants them, so that a timing
// does not depend on what the allocator did before.
class Pages {
public:
    explicit Pages(std::int64_t bytes); // throws std::bad_alloc
    Pages(const Pages&) = delete;
    Pages& operator=(const Pages&) = delete;
    ~Pages();

    std::byte* data() const { return m_data; }
    std::int64_t size() const { return m_size; }

    // Gives every page real memory, near the thread whose share it is.
    void fill(std::byte value);

private:
    void* m_mapping;
    std::byte* m_data;
    std::int64_t m_size;
};

// Reads twice the last-level cache.
void evictCaches();
std::int64_t evictionBytes(); // that it reads

} // namespace rafter::cpu
