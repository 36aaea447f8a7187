#pragma once

#include "gpu/kernels/queue.h"

#include <cstdint>

namespace rafter::gpu {

// [images, rows, columns] to a dense [images, columns, rows]: channels first to last, or back.
struct TransposeJob {
    int elementBytes = 2; // 1, 2, 4 or 8
    std::int64_t images = 1;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t sourceStride = 0; // elements from row to row: any beyond `columns` are dropped
    const void* source = nullptr;
    void* target = nullptr;
};

void launchTranspose(const Queue& queue, const TransposeJob& job);

} // namespace rafter::gpu
