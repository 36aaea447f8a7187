#pragma once

#include "core/workload/data_type.h"

#include <cstddef>
#include <string>

// Vectorized loops on one thread. Their codes equal those of core/quant bit for bit.
namespace rafter::cpu::simd {

// "highway:avx2"
std::string kernelName();
std::string libraryVersion();

// Consecutive fp32, bf16 or fp16 values.
struct Run {
    const std::byte* data = nullptr;
    DataType type = DataType::Fp32;
    std::int64_t count = 0;
};

struct Codes {
    std::byte* data = nullptr;
    DataType element = DataType::Int8;
    bool unsignedCodes = false; // int8 plus 128
    bool streaming = false;     // may write past the caches, until finishStreaming()
};
void finishStreaming();

// NaN and infinities are left out, here and below.
float largestMagnitude(const Run& run);
void raiseToMagnitudes(const Run& run, float* amaxes);

// Writes value / scale as int8 or e4m3. Given `next`, a run of the same length, it also returns
// that one's largest magnitude, so that memory stays busy while this one is divided. The scale must
// then cover this run's finite values.
float encodeDivided(const Run& run, float scale, const Codes& codes,
                    const std::byte* next = nullptr);

// Writes int8, with a separate scale for each value.
void encodeDividedEach(const Run& run, const float* scales, const Codes& codes);

// Encodes in blocks of 128 with fp32 scales, or with one-byte scales in MX's blocks of 32 or
// nvfp4's of 16. Only nvfp4 uses `tensorScale`.
void encodeBlocks(const Run& run, std::int64_t blockSize, float tensorScale, const Codes& codes,
                  std::byte* scales);

struct Scales {
    const float* values = nullptr; // none if null
    bool shared = false;           // one for all
};

// to = relu(from · rowScale · columnScale + bias) / outputScale + outputZeroPoint
struct Epilogue {
    DataType from = DataType::Fp32;
    DataType to = DataType::Fp32;
    Scales rowScales;
    Scales columnScales;
    const float* bias = nullptr;    // one for each column
    const float* rowBias = nullptr; // or one for each row, without column scales
    bool relu = false;
    float outputScale = 1;
    float outputZeroPoint = 0;
};
void applyEpilogue(const Epilogue& epilogue, const std::byte* from, std::byte* to,
                   std::int64_t rows, std::int64_t columns);

} // namespace rafter::cpu::simd
