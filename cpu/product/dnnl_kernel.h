#pragma once

#include "cpu/product/dnnl_attributes.h"

namespace rafter::cpu::library {

// The library's names for the operands of a Call.
struct Roles {
    int left = DNNL_ARG_SRC;
    int right = DNNL_ARG_WEIGHTS;
    int output = DNNL_ARG_DST;
    int packed = DNNL_ARG_WEIGHTS;
};

// Null if `description` is empty, or a reference loop that the request does not allow. Weights are
// packed by way of `stagedWeights`, if that is given.
std::shared_ptr<Kernel> makeKernel(const dnnl::primitive_desc& description, const Request& request,
                                   const Attributes& attributes, const Roles& roles,
                                   const Tensor& plainWeights, const Tensor& stagedWeights = {});

// A kernel that reorders a Call's `left` into its `output`. Throws dnnl::error if the library has
// none.
std::shared_ptr<Kernel> makeReorder(const Tensor& from, const Tensor& to);

// For a kernel that wants activations in a layout of its own. Any may be null.
struct Reorders {
    std::shared_ptr<Kernel> left;
    std::shared_ptr<Kernel> right;
    std::shared_ptr<Kernel> output;
};
std::shared_ptr<Kernel> withReorders(std::shared_ptr<Kernel> inner, Reorders reorders);

} // namespace rafter::cpu::library
