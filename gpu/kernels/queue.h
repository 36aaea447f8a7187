#pragma once

#include <driver_types.h>

namespace rafter::gpu {

// The stream that a launcher puts its kernels on, and the device's number of multiprocessors.
struct Queue {
    cudaStream_t stream = nullptr;
    int multiprocessors = 1;
};

} // namespace rafter::gpu
