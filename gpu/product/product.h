#pragma once

#include "gpu/runtime/buffers.h"

namespace rafter::gpu {

struct OperandSlots {
    Slot elements;
    Slot scales;
    Slot castStates;
    Slot tensorScale; // of packed weights
};

// Where a library finds its tensors. The slots that a plan does not use are empty.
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

// The library's part of a pass. It outlives the buffers, so that a plan which is raced and then
// measured is tuned once. Making one, and choose(), throw Unsupported if the library has no kernel.
class Product {
public:
    virtual ~Product() = default;

    // Declares the product's own buffers in `buffers`, which the other calls then work on.
    virtual void attach(Buffers& buffers) = 0;
    // Chooses the kernel. Call it once the buffer sets hold their data.
    virtual ChosenKernel choose(const ProductSlots& slots) = 0;
    virtual void run(int set) const = 0;
    // Makes the next choose() take another kernel. False if there is none.
    virtual bool dropChosen() = 0;
};

} // namespace rafter::gpu
