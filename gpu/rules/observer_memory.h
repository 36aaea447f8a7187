#pragma once

#include "core/quant/observer_math.h"

#include <cstddef>
#include <vector>

// An observer's state on a device is one block of memory. The host uploads its initial contents and
// downloads results; in between, only kernels touch it.
namespace rafter {
struct Observation;
struct ObserverSpec;
} // namespace rafter

namespace rafter::gpu {

// A range as two numbers that only grow, for atomicMax. Zeros are the empty range.
struct RangeKeys {
    unsigned low;
    unsigned high;
};

struct DeviceObserver {
    std::int64_t channels = 1;
    int bins = 0;
    float momentum = 0;
    CodeRange codes;

    // One for each channel. The keys hold the batch in progress, and are zero between batches.
    ValueRange* ranges = nullptr;
    QuantParams* params = nullptr;
    RangeKeys* batchKeys = nullptr;

    unsigned long long* nonFinite = nullptr; // NaNs, then infinities
    ValueRange* searchedRange = nullptr;

    // One for each bin. The batch's counts are zero between batches; the last two are scratch.
    double* histogram = nullptr;
    unsigned long long* batchCounts = nullptr;
    double* merged = nullptr;
    float* cumulative = nullptr;
};

std::int64_t observerStateBytes(const ObserverSpec& observer);

// Points into `memory`, which may be on a device: nothing is read.
DeviceObserver observerAt(const ObserverSpec& observer, void* memory);

// The state before any batch.
std::vector<std::byte> firstObserverImage(const ObserverSpec& observer);

Observation observationOfImage(const ObserverSpec& observer, std::vector<std::byte> image);

} // namespace rafter::gpu
