#pragma once

#include "gpu/rules/rotation.h"
#include "gpu/runtime/gpu.h"

namespace rafter::gpu {

// A tensor's place in each set of buffers. An empty slot has a null address.
struct Slot {
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
    bool shared = false;

    Slot part(std::int64_t start, std::int64_t count) const {
        return {offset + start, count, shared};
    }
};

// All the device memory of one case. It is declared first, so that a case that does not fit is
// refused before anything is allocated. Then: allocate(), upload() the inputs, replicate().
class Buffers {
public:
    explicit Buffers(const Gpu& gpu) : m_gpu(gpu) {}

    // Slots are 256-byte aligned and start as zeros.
    Slot add(std::int64_t bytes);
    Slot addShared(std::int64_t bytes);    // one for all sets
    Slot addWorkspace(std::int64_t bytes); // shared too, and never copied to or from the host

    // Throws Unsupported if one set does not fit. `stageBytes` is lightestStageBytes(workload).
    void allocate(CacheMode cache, std::int64_t stageBytes = 0);

    const Gpu& gpu() const { return m_gpu; }
    const DeviceRotation& rotation() const { return m_rotation; }
    const MemoryNeed& need() const { return m_need; }
    // The bytes of one set and of the shared slots, without workspace.
    std::int64_t tensorBytes() const {
        return m_need.setBytes + m_need.sharedBytes - m_workspaceBytes;
    }

    template <typename Element = void>
    Element* at(const Slot& slot, int set) const {
        return static_cast<Element*>(address(slot, set));
    }

    void upload(const Slot& slot, std::span<const std::byte> bytes, int set = 0) const;
    void fill(const Slot& slot, int byte) const;

    // Copies the first set over the others.
    void replicate() const;

    template <typename Element = std::byte>
    std::vector<Element> download(const Slot& slot) const {
        std::vector<Element> elements(slot.bytes / sizeof(Element));
        m_gpu.download(std::as_writable_bytes(std::span(elements)), address(slot, 0));
        return elements;
    }

private:
    void* address(const Slot& slot, int set) const;

    const Gpu& m_gpu;
    MemoryNeed m_need;
    std::int64_t m_workspaceBytes = 0;
    DeviceRotation m_rotation;
    DeviceMemory m_memory;
};

} // namespace rafter::gpu
