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

    // Writes to every page, so that it gets real memory near the thread that will use it.
    void fill(std::byte value);

private:
    void* m_mapping;
    std::byte* m_data;
    std::int64_t m_size;
};

// Reads twice the last-level cache.
void evictCaches();
std::int64_t evictionBytes(); // the bytes that evictCaches() reads

} // namespace rafter::cpu
