#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/table/spellings.h"
#include "core/io/read/text/size_arithmetic.h"
#include "core/io/read/torch/trace_products.h"

#include <algorithm>

// A generated kernel is given whole buffers, and not the views that it multiplies. So the product
// is found from their sizes: the operands are neighbours, and the output comes last.
namespace rafter {
namespace {

bool fusesOperator(std::string_view name, std::string_view operators) {
    return std::ranges::any_of(splitText(name, '_'),
                               [&](std::string_view word) { return isListed(word, operators); });
}

std::optional<GemmShape> productOfBuffers(const Extents& left, const Extents& right,
                                          const Extents& output, bool isBatched) {
    const std::int64_t batch = isBatched ? elementsOf({output.begin(), output.end() - 2}) : 1;
    const std::int64_t n = output.back();
    const std::int64_t m = elementsOf(output) / (batch * n);
    const std::int64_t k = elementsOf(left) / (batch * m);
    const auto has = [](const Extents& dims, std::int64_t extent) {
        return std::ranges::count(dims, extent) > 0;
    };
    if (left.size() < 2 || right.size() < 2 || elementsOf(left) != batch * m * k ||
        elementsOf(right) != checkedProduct(batch * n, k) || !has(right, k) || !has(right, n))
        return std::nullopt;
    return GemmShape{batch, m, n, k};
}

} // namespace

bool isInductorProduct(std::string_view name) {
    return name.starts_with("triton_tem_") &&
           fusesOperator(name, "mm addmm bmm baddbmm linear matmul") &&
           !fusesOperator(name, "convolution attention grouped scaled");
}

CallWorkload inductorProductOfCall(const OperatorCall& call, const SuppliedShapes& supplied) {
    std::vector<int> tensors;
    for (int index = 0; index < std::ssize(call.dims); ++index) {
        if (!call.dims[index].empty() && std::ranges::min(call.dims[index]) > 0)
            tensors.push_back(index);
    }
    if (tensors.empty())
        failWithoutShapes();
    const Extents& output = call.dims[tensors.back()];
    const std::optional<DataType> out = dataTypeNamed(inputAt(call.types, tensors.back()));
    tensors.pop_back();
    const bool isBatched = output.size() > 2 && fusesOperator(call.name, "bmm baddbmm");
    for (auto left = tensors.begin(); tensors.end() - left >= 2; ++left) {
        const std::string type = inputAt(call.types, left[0]);
        const auto gemm =
            productOfBuffers(call.dims[left[0]], call.dims[left[1]], output, isBatched);
        if (!gemm || type != inputAt(call.types, left[1]))
            continue;
        Workload workload{.shape = *gemm,
                          .recipe = plainRecipeOf(type, supplied),
                          .name = isBatched ? "inductor::bmm" : "inductor::mm"};
        if (out == DataType::Fp32 || out == DataType::Fp16 || out == DataType::Bf16)
            workload.out = out;
        dropWordsWithoutEffect(workload);
        tensors.erase(left, left + 2);
        for (const int other : tensors) {
            const std::int64_t elements = elementsOf(call.dims[other]);
            bool& isRead = elements == gemm->n ? workload.bias : workload.gemm().addend;
            if (isRead || (elements != gemm->n && elements != elementsOf(output)))
                throw InputError(
                    "they read more tensors than a product with a bias and an addend.");
            isRead = true;
        }
        return {workload};
    }
    failWithUnknownArguments();
}

} // namespace rafter
