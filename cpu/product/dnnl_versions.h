#pragma once

#include <oneapi/dnnl/dnnl.hpp>

#include <tuple>
#include <vector>

// All that differs between oneDNN 2 and 3.
namespace rafter::cpu::library {

// Version 2 computes scale · (sum + bias), and its convolutions take only constant scales.
// Version 3 computes scale · sum + bias, and takes every scale with the call.
constexpr bool scalesComeWithCall = DNNL_VERSION_MAJOR >= 3;

// Empty if there is no such kernel. Backward passes give their forward descriptor as `hint`.
template <typename Primitive, typename... Hint, typename... Arguments>
typename Primitive::primitive_desc
describe(const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
         const std::tuple<Arguments...>& arguments, const Hint&... hint) {
    using Description = typename Primitive::primitive_desc;
    const auto construct = [&](const Arguments&... each) {
#if DNNL_VERSION_MAJOR >= 3
        return Description(engine, each..., hint..., attributes, true);
#else
        return Description(typename Primitive::desc(each...), attributes, engine, hint..., true);
#endif
    };
    try {
        return std::apply(construct, arguments);
    } catch (const dnnl::error&) {
        return {};
    }
}

inline void appendRelu(dnnl::post_ops& steps) {
#if DNNL_VERSION_MAJOR >= 3
    steps.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
#else
    steps.append_eltwise(1, dnnl::algorithm::eltwise_relu, 0, 0);
#endif
}

// Declares a zero point whose value is passed with each call.
inline void expectZeroPoint(dnnl::primitive_attr& attributes, int argument) {
#if DNNL_VERSION_MAJOR >= 3
    attributes.set_zero_points_mask(argument, 0);
#else
    attributes.set_zero_points(argument, 0, {DNNL_RUNTIME_S32_VAL});
#endif
}

// The masks mark the dimensions that make up the output channel. Returns the argument under which
// each call must pass the scales, or 0.
inline int setChannelScales(dnnl::primitive_attr& attributes,
                            [[maybe_unused]] const std::vector<float>& scales,
                            [[maybe_unused]] int weightMask, [[maybe_unused]] int outputMask) {
#if DNNL_VERSION_MAJOR >= 3
    attributes.set_scales_mask(DNNL_ARG_WEIGHTS, weightMask);
    return DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS;
#else
    attributes.set_output_scales(outputMask, scales);
    return 0;
#endif
}

// Returns the argument under which each call must pass it, or 0 if the version cannot.
inline int expectInputScale([[maybe_unused]] dnnl::primitive_attr& attributes) {
#if DNNL_VERSION_MAJOR >= 3
    attributes.set_scales_mask(DNNL_ARG_SRC, 0);
    return DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC;
#else
    return 0;
#endif
}

} // namespace rafter::cpu::library
