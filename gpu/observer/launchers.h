#pragma once

#include "core/workload/data_type.h"
#include "gpu/kernels/queue.h"
#include "gpu/rules/observer_memory.h"

// These functions only queue kernels, so a whole training step runs without the host.
namespace rafter::gpu {

// fp32, fp16 or bf16 elements on the device, aligned to 16 bytes. Not empty.
struct DeviceBatch {
    const void* data = nullptr;
    DataType type = DataType::Fp32;
    ChannelLayout layout;
};

// The "observe" stage is a scan, and then a track or, for a histogram, a count.
void launchScan(const Queue& queue, const DeviceObserver& observer, const DeviceBatch& batch);
void launchTrack(const Queue& queue, const DeviceObserver& observer);
void launchCount(const Queue& queue, const DeviceObserver& observer, const DeviceBatch& batch);

// The "qparams" stage is one of these two.
void launchChooseParams(const Queue& queue, const DeviceObserver& observer);
void launchSearchRange(const Queue& queue, const DeviceObserver& observer);

void launchFakeQuantize(const Queue& queue, const DeviceObserver& observer,
                        const DeviceBatch& batch, void* output);

inline void launchObserve(const Queue& queue, const DeviceObserver& observer,
                          const DeviceBatch& batch) {
    launchScan(queue, observer, batch);
    if (observer.bins > 0)
        launchCount(queue, observer, batch);
    else
        launchTrack(queue, observer);
}

inline void launchQparams(const Queue& queue, const DeviceObserver& observer) {
    if (observer.bins > 0)
        launchSearchRange(queue, observer);
    else
        launchChooseParams(queue, observer);
}

} // namespace rafter::gpu
