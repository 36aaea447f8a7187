#include "gpu/runtime/buffers.h"

#include "core/base/error.h"
#include "core/base/units.h"

namespace rafter::gpu {
namespace {

std::int64_t takeAligned(std::int64_t& used, std::int64_t bytes) {
    constexpr std::int64_t beyondAnyDevice = std::int64_t{1} << 56;
    if (bytes < 0 || bytes > beyondAnyDevice || used > beyondAnyDevice)
        throw Unsupported("it needs more memory than any device has: try a smaller shape");
    const std::int64_t offset = used;
    used += roundUp(bytes, 256);
    return offset;
}

} // namespace

Slot Buffers::add(std::int64_t bytes) {
    return {takeAligned(m_need.setBytes, bytes), bytes, false};
}

Slot Buffers::addShared(std::int64_t bytes) {
    return {takeAligned(m_need.sharedBytes, bytes), bytes, true};
}

Slot Buffers::addWorkspace(std::int64_t bytes) {
    const Slot slot = addShared(bytes);
    m_workspaceBytes += m_need.sharedBytes - slot.offset;
    return slot;
}

void Buffers::allocate(CacheMode cache, std::int64_t stageBytes) {
    m_need.stageBytes = stageBytes;
    m_rotation = planDeviceRotation(m_need, cache, m_gpu.l2Bytes(), m_gpu.freeBytes());
    const std::int64_t bytes = m_need.sharedBytes + m_rotation.sets * m_need.setBytes;
    m_memory = allocateOnDevice(bytes);
    check(cudaMemsetAsync(m_memory.get(), 0, bytes, m_gpu.stream()), "cudaMemsetAsync");
}

void* Buffers::address(const Slot& slot, int set) const {
    if (slot.bytes == 0)
        return nullptr;
    const std::int64_t start = slot.shared ? 0 : m_need.sharedBytes + set * m_need.setBytes;
    return static_cast<std::byte*>(m_memory.get()) + start + slot.offset;
}

void Buffers::upload(const Slot& slot, std::span<const std::byte> bytes, int set) const {
    if (std::ssize(bytes) > slot.bytes)
        throw std::logic_error("a tensor is larger than its place on the device");
    m_gpu.upload(address(slot, set), bytes);
}

void Buffers::fill(const Slot& slot, int byte) const {
    if (slot.bytes > 0)
        check(cudaMemsetAsync(address(slot, 0), byte, slot.bytes, m_gpu.stream()),
              "cudaMemsetAsync");
}

void Buffers::replicate() const {
    const Slot whole{0, m_need.setBytes, false};
    for (int set = 1; set < m_rotation.sets; ++set) {
        check(cudaMemcpyAsync(address(whole, set), address(whole, 0), whole.bytes,
                              cudaMemcpyDeviceToDevice, m_gpu.stream()),
              "cudaMemcpyAsync between sets");
    }
    m_gpu.synchronize();
}

} // namespace rafter::gpu
