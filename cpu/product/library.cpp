#include "cpu/product/dnnl_kernel.h"

#include <fmt/format.h>

namespace rafter::library {
namespace {

struct ConvGeometry {
    Dims input;
    Dims weights;
    Dims output;
    Dims strides;
    Dims dilations;
    Dims padBefore;
    Dims padAfter;
};

ConvGeometry geometryOf(const ConvShape& conv) {
    ConvGeometry geometry{{conv.batch, conv.inChannels},
                          {conv.outChannels / conv.groups, conv.inChannels / conv.groups},
                          {conv.batch, conv.outChannels}};
    if (conv.groups > 1)
        geometry.weights.insert(geometry.weights.begin(), conv.groups);
    for (const ConvAxis& axis : conv.axes) {
        geometry.input.push_back(axis.size);
        geometry.weights.push_back(axis.kernel);
        geometry.output.push_back(outputExtent(axis, conv.transposed));
        geometry.strides.push_back(axis.stride);
        geometry.dilations.push_back(axis.dilation - 1); // oneDNN counts the gaps
        geometry.padBefore.push_back(axis.padBefore);
        geometry.padAfter.push_back(axis.padAfter - axis.outputPad);
    }
    return geometry;
}

template <typename Forward, typename DataGradient, typename WeightGradient>
std::shared_ptr<Kernel> makeConvolutionOf(dnnl::algorithm algorithm, const ConvShape& conv,
                                          Pass pass, Layout layout, const Request& request) {
    const ConvGeometry g = geometryOf(conv);
    const auto activation = [&](const Dims& dims, dnnl::memory::data_type type) {
        return plainTensor(dims, type,
                           layout == Layout::Nhwc ? orderWithLast(dims.size(), 1)
                                                  : std::vector<int>());
    };
    const auto left = leftTypeOf(request.types.operands);
    const auto right = typeOf(request.types.operands);
    const auto output = typeOf(request.types.output);
    const Tensor plainWeights =
        plainTensor(g.weights, pass == Pass::Wgrad ? output : right,
                    orderWithLast(g.weights.size(), conv.groups > 1 ? 2 : 1));
    const Attributes attributes(request, g.output, 1, conv.groups > 1 ? 3 : 1);
    const auto steps = std::tuple(g.strides, g.dilations, g.padBefore, g.padAfter);

    const bool forward = pass == Pass::Inference;
    const auto description = describe<Forward>(
        engine(), attributes.attributes,
        std::tuple_cat(std::tuple(forward ? dnnl::prop_kind::forward_inference
                                          : dnnl::prop_kind::forward_training,
                                  algorithm, activation(g.input, left), anyLayout(g.weights, right),
                                  attributes.bias, activation(g.output, forward ? output : right)),
                       steps));
    if (forward || !description)
        return makeKernel(description, request, attributes, {}, plainWeights);

    const Tensor gradient = activation(g.output, left);
    if (pass == Pass::Dgrad) {
        const auto operands = std::tuple(algorithm, activation(g.input, output),
                                         anyLayout(g.weights, right), gradient);
        return makeKernel(describe<DataGradient>(engine(), attributes.attributes,
                                                 std::tuple_cat(operands, steps), description),
                          request, attributes,
                          {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_SRC}, plainWeights);
    }
    const auto operands =
        std::tuple(algorithm, activation(g.input, right), anyLayout(g.weights, output), gradient);
    return makeKernel(
        describe<WeightGradient>(engine(), attributes.attributes, std::tuple_cat(operands, steps),
                                 description),
        request, attributes,
        {DNNL_ARG_DIFF_DST, DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_WEIGHTS},
        plainWeights);
}

// oneDNN emulates bf16 on every AVX-512 processor, more slowly than fp32.
bool emulatesBf16() {
    const auto has = [](dnnl::cpu_isa isa) {
        const auto bits = static_cast<unsigned>(isa);
        return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
    };
    return has(dnnl::cpu_isa::avx512_core) && !has(dnnl::cpu_isa::avx512_core_bf16);
}

bool hasMatmul(DataType type) {
    return makeMatmul({1, 64, 64, 64}, Pass::Inference, {{type, type}}) != nullptr;
}

} // namespace

std::string version() {
    const dnnl_version_t* loaded = dnnl_version();
    return fmt::format("{}.{}.{}", loaded->major, loaded->minor, loaded->patch);
}

std::vector<Precision> precisions() {
    std::vector<Precision> found{Precision::Fp32};
    if (hasMatmul(DataType::Fp16))
        found.push_back(Precision::Fp16);
    if (hasMatmul(DataType::Bf16) && !emulatesBf16())
        found.push_back(Precision::Bf16);
    found.push_back(Precision::Int8);
    return found;
}

std::shared_ptr<Kernel> makeConvolution(const ConvShape& conv, Pass pass, Layout layout,
                                        const Request& request) {
    if (typeOf(request.types.output) == dnnl::memory::data_type::undef)
        return nullptr;
    if (conv.transposed) {
        return makeConvolutionOf<dnnl::deconvolution_forward, dnnl::deconvolution_backward_data,
                                 dnnl::deconvolution_backward_weights>(
            dnnl::algorithm::deconvolution_direct, conv, pass, layout, request);
    }
    return makeConvolutionOf<dnnl::convolution_forward, dnnl::convolution_backward_data,
                             dnnl::convolution_backward_weights>(
        dnnl::algorithm::convolution_direct, conv, pass, layout, request);
}

} // namespace rafter::library
