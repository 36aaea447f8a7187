#pragma once

#include <driver_types.h>

namespace rafter::gpu {

// Where a launcher puts its kernels, and how wide the device is.
struct Queue {
    cudaStream_t stream = nullptr;
    int multiprocessors = 1;
};

} // namespace rafter::gpu
