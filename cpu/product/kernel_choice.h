#pragma once

#include "cpu/product/inputs.h"
#include "cpu/product/library.h"

namespace rafter::cpu {

// A pass of our own over a product's output.
struct FinishingStep {
    std::string name;
    DataType from = DataType::Fp32;
    DataType to = DataType::Fp32;
    bool scales = false;
    bool bias = false;
    bool relu = false;
};

// The passes of fusion=unfused.
std::vector<FinishingStep> unfusedFinishing(const Workload& workload);

struct KernelCall {
    Segment segment;
    std::shared_ptr<library::Kernel> kernel; // null for the weight gradient of an empty group
};

// Which library kernels run a product, and what is left to do after them.
struct KernelChoice {
    std::vector<KernelCall> calls; // one, or one for each group
    Layout layout = Layout::Nhwc;
    DataType type = DataType::Fp32; // that the kernels write
    std::vector<FinishingStep> finishing;
    bool reference = false;

    std::string kernelName() const;
};

// Prefers, in this order: a library kernel that does the whole Chain; the same after a change of
// layout; plain sums followed by one pass of our own; the library's reference loops. Throws
// Unsupported.
KernelChoice chooseKernels(const Product& product, const ProductInputs& inputs);

} // namespace rafter::cpu
