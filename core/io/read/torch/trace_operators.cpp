#include "core/io/read/torch/trace_operators.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/torch/trace_attention.h"
#include "core/io/read/torch/trace_collectives.h"
#include "core/io/read/torch/trace_convolutions.h"
#include "core/io/read/torch/trace_products.h"

#include <algorithm>

namespace rafter {
namespace {

struct ProductReader {
    bool (*reads)(std::string_view name);
    CallWorkload (*workloadOf)(const OperatorCall&, const SuppliedShapes&);
};

constexpr ProductReader productReaders[] = {{isMatmulOperator, matmulOfCall},
                                            {isPackedOperator, packedProductOfCall},
                                            {isExpertsOperator, expertsOfCall},
                                            {isInductorProduct, inductorProductOfCall}};

const ProductReader* findProductReader(std::string_view name) {
    const auto* found = std::ranges::find_if(
        productReaders, [&](const ProductReader& reader) { return reader.reads(name); });
    return found == std::end(productReaders) ? nullptr : found;
}

bool isNamedLikeProduct(std::string_view name) {
    // Autograd's nodes, and PyTorch's matmul and linear, only call other operators.
    if (!containsText(name, "::") ||
        containsAny(name, {" ", "<", "::get_", "pack_weight", "prepack"}))
        return false;
    const bool isAten = name.starts_with("aten::");
    return std::ranges::any_of(splitText(withoutLibrary(name), '_'), [&](std::string_view word) {
        return isListed(word, "mm bmm addmm addbmm mv dot vdot gemm gemm1 gemm2 hgemm gemv") ||
               (isAten ? isListed(word, "4bit")
                       : isListed(word, "matmul flatmm fmoe linear qlinear conv2d qconv2d"));
    });
}

} // namespace

CallKind kindOfOperator(std::string_view name) {
    return findProductReader(name) || isConvolutionOperator(name) ? CallKind::Product
           : isAttentionOperator(name)                            ? CallKind::Attention
           : isNamedLikeProduct(name)                             ? CallKind::UnknownProduct
                                                                  : CallKind::Other;
}

bool supersedes(const OperatorCall& inner, const OperatorCall& outer) {
    if (inner.kind == CallKind::UnknownProduct || outer.kind == CallKind::UnknownProduct)
        return outer.kind == CallKind::UnknownProduct;
    if (outer.kind == CallKind::Attention)
        return !implementsAttention(inner, outer);
    if (outer.kind == CallKind::Collective)
        return outer.collective.name.empty() || inner.kind != CallKind::Collective;
    return !isConvolutionOperator(outer.name) || supersedesConvolution(inner, outer);
}

CallWorkload workloadOfCall(const OperatorCall& call, const OperatorCall* outer,
                            const SuppliedShapes& supplied) {
    if (call.kind == CallKind::UnknownProduct)
        failWithUnknownArguments();
    if (call.kind == CallKind::Attention)
        return {attentionOfCall(call, outer, supplied)};
    if (call.kind == CallKind::Collective)
        return {allReduceOfCall(call, supplied)};
    const ProductReader* reader = findProductReader(call.name);
    CallWorkload read =
        reader ? reader->workloadOf(call, supplied) : convolutionOfCall(call, outer, supplied);
    const std::string name = read.workload.name.empty() ? call.name : read.workload.name;
    read.workload.name.clear();
    validate(read.workload);
    read.workload.name = name + " " + labelOf(read.workload);
    return read;
}

} // namespace rafter
