#include "cpu/host/pages.h"

#include "core/base/units.h"
#include "cpu/host/machine.h"
#include "cpu/host/parallel.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace rafter::cpu {
namespace {

constexpr std::int64_t hugePageBytes = 2 << 20;
constexpr std::int64_t lineBytes = 64;

std::size_t mappedBytes(std::int64_t bytes) {
    return roundUp(bytes, hugePageBytes) + hugePageBytes;
}

} // namespace

Pages::Pages(std::int64_t bytes)
    : m_mapping(mmap(nullptr, mappedBytes(bytes), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
      m_data(static_cast<std::byte*>(m_mapping)), m_size(bytes) {
    if (m_mapping == MAP_FAILED)
        throw std::bad_alloc();
    m_data += -reinterpret_cast<std::uintptr_t>(m_mapping) % hugePageBytes;
    madvise(m_data, roundUp(bytes, hugePageBytes), MADV_HUGEPAGE);
}

Pages::~Pages() {
    munmap(m_mapping, mappedBytes(m_size));
}

void Pages::fill(std::byte value) {
    forEachShare(m_size, m_size, hugePageBytes, [&](std::int64_t first, std::int64_t end) {
        std::memset(m_data + first, static_cast<int>(value), end - first);
    });
}

std::int64_t evictionBytes() {
    return static_cast<std::int64_t>(2 * hostMachine().lastLevelCacheBytes());
}

void evictCaches() {
    static Pages pages(evictionBytes());
    // Pages that were never written would all share one frame.
    if (pages.data()[0] == std::byte{0})
        pages.fill(std::byte{1});
    forEachShare(pages.size(), pages.size(), lineBytes, [](std::int64_t first, std::int64_t end) {
        const volatile std::byte* data = pages.data();
        for (std::int64_t offset = first; offset < end; offset += lineBytes) [[maybe_unused]]
            const std::byte value = data[offset];
    });
}

} // namespace rafter::cpu
