#include "cpu/product/dnnl_kernel.h"

#include <algorithm>

namespace rafter::cpu::library {
namespace {

constexpr std::int64_t maxConvolutionElements = 1 << 28; // its kernels keep 32-bit offsets

enum class WeightLayout { LibrarysChoice, RowsOfTerms, AsStored };

std::shared_ptr<Kernel> matmulWith(WeightLayout layout, const GemmView& view,
                                   const Request& request) {
    const auto dimsOf = [&](std::int64_t rows, std::int64_t columns) {
        return view.batch > 1 ? Dims{view.batch, rows, columns} : Dims{rows, columns};
    };
    const int last = view.batch > 1 ? 2 : 1;
    const std::vector<int> transposed = orderWithLast(last + 1, last - 1);
    const Dims right = dimsOf(view.k, view.n);
    const Dims output = dimsOf(view.m, view.n);
    const auto rightType = typeOf(request.types.operands);
    const Tensor plainWeights = plainTensor(right, rightType, transposed);
    Tensor weights =
        layout == WeightLayout::RowsOfTerms ? plainWeights : anyLayout(right, rightType);
    if (layout == WeightLayout::AsStored)
        weights = plainTensor(right, rightType);

    const Attributes attributes(request, output, last, 1 << last);
    const auto operands =
        std::tuple(plainTensor(dimsOf(view.m, view.k), leftTypeOf(request.types.operands),
                               layout == WeightLayout::AsStored ? transposed : std::vector<int>()),
                   weights, attributes.bias, plainTensor(output, typeOf(request.types.output)));
    return makeKernel(describe<dnnl::matmul>(engine(), attributes.attributes, operands), request,
                      attributes, {}, plainWeights);
}

} // namespace

Candidates matmuls(const GemmView& view, Pass pass, const Request& request) {
    if (typeOf(request.types.output) == dnnl::memory::data_type::undef)
        return {};
    Candidates all{
        matmulWith(pass == Pass::Wgrad ? WeightLayout::AsStored : WeightLayout::LibrarysChoice,
                   view, request)};
    if (pass != Pass::Wgrad)
        all.push_back(matmulWith(WeightLayout::RowsOfTerms, view, request));
    std::erase(all, nullptr);
    return all;
}

Candidates matmulsByConvolution(const GemmView& view, const Request& request) {
    if (view.batch > 1 || request.chain.leftScales == LeftScales::Row ||
        std::max({view.m * view.k, view.m * view.n, view.n * view.k}) > maxConvolutionElements)
        return {};
    Candidates all =
        convolutions({.inChannels = view.k, .outChannels = view.n, .axes = {{.size = view.m}}},
                     Pass::Inference, Layout::Nhwc, request);
    all.resize(std::min<std::size_t>(all.size(), 1));
    return all;
}

} // namespace rafter::cpu::library
