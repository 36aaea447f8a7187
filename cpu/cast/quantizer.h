#pragma once

#include "core/worker/operands.h"

// The threaded cast of an activation, for every recipe that has one.
namespace rafter::cpu {

struct Cast {
    OperandFormat format;
    MatrixShape shape; // scales run along its rows
    DataType input = DataType::Fp32;
    std::optional<float> staticAmax; // of the tensor; without it the cast is dynamic

    // If above 0, input and codes are stored as this many transposed matrices, one after another,
    // as the operands of a weight gradient are. Only for int8.
    std::int64_t transposedItems = 0;
    bool unsignedCodes = false; // int8 plus 128
    float headroom = 1;         // multiplies every amax

    bool needsAmaxStep() const { return !staticAmax && needsAmaxPass(format.scaling); }
    bool hasTiledScales() const { return bitsOf(format.scaling.type) == 8; }
    std::int64_t codeBytes() const;
    std::int64_t scaleBytes() const;
};

struct CastBuffers {
    const std::byte* input = nullptr;
    const float* amax = nullptr; // of the tensor, from findAmax(), if needsAmaxStep()
    std::byte* codes = nullptr;
    std::byte* scales = nullptr; // fp32 over scaleGrid(), or tiled codes
    float* tensorScale = nullptr;
};

float findAmax(const std::byte* input, DataType type, std::int64_t count);
void quantize(const Cast& cast, const CastBuffers& buffers);

} // namespace rafter::cpu
