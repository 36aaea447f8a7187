#pragma once

#include "cpu/product/dnnl_versions.h"
#include "cpu/product/library.h"

#include <map>

namespace rafter::library {

using Dims = dnnl::memory::dims;
using Tensor = dnnl::memory::desc;

const dnnl::engine& engine();

// Undefined for a type that this version lacks.
dnnl::memory::data_type typeOf(DataType type);
dnnl::memory::data_type leftTypeOf(DataType type);

// `order` lists the dimensions from the outermost in memory; by default they are in their own.
Tensor plainTensor(const Dims& dims, dnnl::memory::data_type type, std::vector<int> order = {});
// The dimensions in their order, but for one that goes innermost.
std::vector<int> orderWithLast(std::size_t rank, int innermost);
Tensor anyLayout(const Dims& dims, dnnl::memory::data_type type);

// A Chain in the library's terms.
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

// The library's names for the operands of a Call.
struct Roles {
    int left = DNNL_ARG_SRC;
    int right = DNNL_ARG_WEIGHTS;
    int output = DNNL_ARG_DST;
    int packed = DNNL_ARG_WEIGHTS;
};

// Null if `description` is empty, or a reference loop that the request does not allow.
std::shared_ptr<Kernel> makeKernel(const dnnl::primitive_desc& description, const Request& request,
                                   const Attributes& attributes, const Roles& roles,
                                   const Tensor& plainWeights);

// From `left` to `output`. Throws dnnl::error if the library has none.
std::shared_ptr<Kernel> makeReorder(const Tensor& from, const Tensor& to);

// For a kernel that wants activations in a layout of its own. Any may be null.
struct Reorders {
    std::shared_ptr<Kernel> left;
    std::shared_ptr<Kernel> right;
    std::shared_ptr<Kernel> output;
};
std::shared_ptr<Kernel> withReorders(std::shared_ptr<Kernel> inner, Reorders reorders);

} // namespace rafter::library
