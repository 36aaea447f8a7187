#pragma once

#include "cpu/product/dnnl_tensors.h"

#include <map>

namespace rafter::cpu::library {

// A Chain as oneDNN's attributes.
struct Attributes {
    // Masks as for setChannelScales(). A matmul's channel is its last dimension, and its bias has
    // the output's rank.
    Attributes(const Request& request, const Dims& output, int channelDimension, int weightMask);

    dnnl::primitive_attr attributes;
    Tensor bias; // empty unless the primitive itself adds it
    std::map<int, dnnl::memory> constants;
    int leftScaleArgument = 0;
    Tensor leftScales;
};

} // namespace rafter::cpu::library
