#pragma once

#include "cpu/host/host_case.h"
#include "cpu/product/kernel_choice.h"

namespace rafter::cpu {

struct FinishingOperands {
    // This and rightScales hold one scale, or one for each row of the operand.
    Buffer leftScales;
    Buffer rightScales;
    std::vector<float> bias;
    float outputScale = 1; // for the step that writes 8 bits
    std::int32_t outputZeroPoint = 0;
};

// Returns the new tensor that the step writes.
Buffer addFinishingStep(HostCase& host, const Product& product, Layout layout,
                        const FinishingStep& step, Buffer from, const FinishingOperands& operands);

} // namespace rafter::cpu
