#pragma once

#include "core/device/device.h"
#include "gpu/kernels/queue.h"
#include "gpu/runtime/check.h"
#include "gpu/runtime/nvml.h"

#include <span>

namespace rafter::gpu {

// The devices that the driver shows. Throws Unsupported, with the reason, if there is none.
std::vector<Device> listGpus();

// The device that this process measures on, and the one stream that carries all its work.
class Gpu {
public:
    explicit Gpu(int index);

    const Device& device() const { return m_device; }
    int capability() const { return computeCapability(m_device); }
    std::int64_t l2Bytes() const;
    std::int64_t freeBytes() const;
    const Nvml& nvml() const { return m_nvml; }

    cudaStream_t stream() const { return m_stream.get(); }
    Queue queue() const { return {stream(), m_device.processorCount}; }
    void synchronize() const;

    // Both wait for the stream, and for the copy.
    void upload(void* target, std::span<const std::byte> bytes) const;
    void download(std::span<std::byte> bytes, const void* source) const;

    // Queues a read of twice the L2's size, which evicts everything and leaves no dirty lines.
    void sweepCache() const;

private:
    Device m_device;
    Nvml m_nvml;
    Stream m_stream;
    DeviceMemory m_sweep;
};

} // namespace rafter::gpu
