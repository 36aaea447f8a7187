#pragma once

#include "gpu/runtime/buffers.h"

namespace rafter::gpu {

struct OperandSlots {
    Slot elements;
    Slot scales;
    Slot castStates;
};

// Where a library finds its tensors. Those that a plan has no use for are empty.
struct ProductSlots {
    OperandSlots left;
    OperandSlots right;
    Slot output;
    Slot bias;
    Slot outputMultiplier;
};

struct ChosenKernel {
    std::string provider;
    std::string description; // the layout, and which candidate won
    std::int64_t workspaceBytes = 0;
    bool transformsInputs = false; // Winograd or FFT
    bool canBeCaptured = true;
};

// The library's part of a pass. Making one declares its own buffers. Both that and choose() throw
// Unsupported if the library has no kernel.
class Product {
public:
    virtual ~Product() = default;

    // Once the sets hold their data.
    virtual ChosenKernel choose(const ProductSlots& slots) = 0;
    virtual void run(int set) const = 0;
};

} // namespace rafter::gpu
