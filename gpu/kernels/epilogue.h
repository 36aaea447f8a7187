#pragma once

#include "core/workload/data_type.h"
#include "gpu/kernels/queue.h"
#include "gpu/rules/scale_layout.h"

namespace rafter::gpu {

// One pass over a product's dense output: scale, add the bias, ReLU, scale again and convert, each
// if asked. Without a change of type it may work in place. fp64 takes only the bias and ReLU.
struct EpilogueJob {
    DataType from = DataType::Int32;
    DataType to = DataType::Bf16;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    const void* source = nullptr;
    void* target = nullptr;

    const float* leftScales = nullptr; // null if the product is scaled already
    const float* rightScales = nullptr;
    bool leftPerRow = false;
    bool rightPerColumn = false;      // `columns` of them for each matrix
    const RowPlace* places = nullptr; // one for each row; null for a single matrix

    const float* bias = nullptr; // one for each column, but see planeChannels
    // If above 0, the rows are channels-first planes with one bias each.
    std::int64_t planeChannels = 0;
    bool relu = false;
    float outputMultiplier = 1;
};

void launchEpilogue(const Queue& queue, const EpilogueJob& job);

} // namespace rafter::gpu
