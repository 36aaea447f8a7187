#pragma once

#include "gpu/kernels/queue.h"
#include "gpu/rules/scale_layout.h"

namespace rafter::gpu {

// The scalars of one cast, in device memory, which start as zeros. cuBLASLt wants each scalar that
// it reads 16-byte aligned.
struct alignas(16) CastState {
    float amax = 0; // of the tensor: launchAmax() finds it, or a static cast is given it
    unsigned runningAmaxBits = 0;
    unsigned finishedBlocks = 0;
    float tensorScale = 0;       // nvfp4's
    alignas(16) float alpha = 0; // tensorScale times the partner's
    alignas(16) float beta = 0;
};

// Quantizes a dense row-major matrix of fp32, fp16 or bf16, as quantizeMatrix() does.
struct CastJob {
    OperandFormat format;
    DataType sourceType = DataType::Bf16;
    bool isStatic = false;
    bool transposes = false; // the source is [columns, rows]
    // If the cast transposes and the source's columns are the pixels of several images, the image
    // varies fastest in the output.
    std::int64_t images = 1;

    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t codeColumns = 0; // at least `columns`: each row is filled up with zeros

    const void* source = nullptr;
    void* codes = nullptr;
    void* scales = nullptr; // in the format's ScaleLayout, whose padding is left alone
    CastState* state = nullptr;
    const CastState* partner = nullptr; // the other operand's, cast before this one; may be null
    const RowPlace* places = nullptr;   // one for each row; null for a single matrix
    unsigned* blockAmaxBits = nullptr;  // scratch of blockAmaxCount() entries
};

// The scratch entries for scales that cover more values than one thread block reads. Such scales
// need a pass of their own.
constexpr std::int64_t blockAmaxCount(const CastJob& job) {
    const ScaleLayout layout = scaleLayoutOf(job.format.scaling);
    if (layout == ScaleLayout::Squares)
        return storedScaleBytes(job.format.scaling, job.rows, job.codeColumns) / 4;
    return layout == ScaleLayout::PerRow && job.transposes && !job.isStatic ? job.rows : 0;
}

// The pass that a dynamic cast needs first if needsAmaxPass(): it sets state->amax.
void launchAmax(const Queue& queue, const CastJob& job);

void launchCast(const Queue& queue, const CastJob& job);

} // namespace rafter::gpu
