#pragma once

#include "gpu/kernels/queue.h"

namespace rafter::gpu {

// Holds the stream for that long with one sleeping thread, which draws next to no power. Unless it
// is null, `lostShare` gets the share of the time during which another process had the device.
void launchIdle(const Queue& queue, double seconds, float* lostShare = nullptr);

} // namespace rafter::gpu
