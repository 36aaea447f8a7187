#pragma once

#include "cpu/host/host_case.h"
#include "cpu/product/kernel_choice.h"

namespace rafter::cpu {

struct FinishingOperands {
    Buffer leftScales; // one, or one a row of the operand, as are the next
    Buffer rightScales;
    std::vector<float> bias;
    float outputScale = 1; // for the step that writes 8 bits
    std::int32_t outputZeroPoint = 0;
};

// Returns the new tensor that the step writes.
Buffer addFinishingStep(HostCase& host, const Product& product, Layout layout,
                        const FinishingStep& step, Buffer from, const FinishingOperands& operands);

} // namespace rafter::cpu
