#include "core/base/units.h"
#include "core/worker/sampling.h"
#include "cpu/host/pages.h"
#include "cpu/product/dnnl_kernel.h"

#include <algorithm>
#include <cmath>

namespace rafter::library {
namespace {

constexpr int trialRounds = 5;
constexpr double trialSeconds = 0.1;                     // ends the rounds early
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

// oneDNN's plain GEMM packs the weights anew in every call, which can take most of the time of a
// product with few rows. A 1×1 convolution over m positions keeps them packed.
std::shared_ptr<Kernel> asConvolution(const GemmView& view, const Request& request) {
    if (view.batch > 1 || request.chain.leftScales == LeftScales::Row ||
        std::max({view.m * view.k, view.m * view.n, view.n * view.k}) > maxConvolutionElements)
        return nullptr;
    return makeConvolution(
        {.inChannels = view.k, .outChannels = view.n, .axes = {{.size = view.m}}}, Pass::Inference,
        Layout::Nhwc, request);
}

std::shared_ptr<Kernel> fastestOf(const std::vector<std::shared_ptr<Kernel>>& candidates,
                                  const GemmView& view, const Types& types) {
    std::int64_t rightBytes = 0;
    std::int64_t workspaceBytes = 0;
    for (const auto& kernel : candidates) {
        rightBytes = std::max(rightBytes, kernel->packedBytes());
        workspaceBytes = std::max(workspaceBytes, kernel->workspaceBytes());
    }
    const std::int64_t rows = view.batch * view.m;
    const auto after = [](std::int64_t offset, std::int64_t bytes) {
        return roundUp(offset + bytes, 256);
    };
    const std::int64_t right = after(0, rows * rowBytes(types.operands, view.k));
    const std::int64_t output = after(right, rightBytes);
    const std::int64_t scales = after(output, rows * rowBytes(types.output, view.n));
    const std::int64_t workspace = after(scales, rowBytes(DataType::Fp32, rows));
    Pages pages(workspace + workspaceBytes);
    pages.fill(std::byte{0});
    std::byte* data = pages.data();
    const Call call{data, data + right, data + output, reinterpret_cast<float*>(data + scales),
                    data + workspace};

    std::vector<double> seconds(candidates.size(), INFINITY);
    const double end = steadySeconds() + trialSeconds;
    for (int round = 0; round < trialRounds && steadySeconds() < end; ++round) {
        for (std::size_t index = 0; index < candidates.size(); ++index) {
            const double start = steadySeconds();
            candidates[index]->run(call);
            seconds[index] = std::min(seconds[index], steadySeconds() - start);
        }
    }
    return candidates[std::ranges::min_element(seconds) - seconds.begin()];
}

} // namespace

std::shared_ptr<Kernel> makeMatmul(const GemmView& view, Pass pass, const Request& request,
                                   Search search) {
    if (typeOf(request.types.output) == dnnl::memory::data_type::undef)
        return nullptr;
    if (pass == Pass::Wgrad)
        return matmulWith(WeightLayout::AsStored, view, request);

    std::vector candidates{matmulWith(WeightLayout::LibrarysChoice, view, request)};
    if (search != Search::None && candidates.front())
        candidates.push_back(matmulWith(WeightLayout::RowsOfTerms, view, request));
    if (search == Search::MatmulsAndConvolution)
        candidates.push_back(asConvolution(view, request));
    std::erase(candidates, nullptr);
    if (candidates.size() > 1)
        return fastestOf(candidates, view, request.types);
    return candidates.empty() ? nullptr : candidates.front();
}

} // namespace rafter::library
